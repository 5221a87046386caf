//! The counts, and their text.

use std::io::{self, Write};

use serde::Serialize;

use crate::markup::{count, for_terminal};

/// A matrix of more classes fits no terminal.
const MOST_COLUMNS: usize = 20;

/// How a classifier did. The names of the fields are the keys of its JSON, and shares go up to 1.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// How many inferences ran.
    pub examples: u64,
    /// Those whose true class had the highest score. Of equal scores, the first class's counts.
    pub correct: u64,
    /// Their share.
    pub accuracy: f64,
    /// The same for the best few scores.
    pub top_k: TopK,
    /// In the model's order.
    pub classes: Vec<ClassCounts>,
    /// For each true class, how often each class had the highest score.
    pub confusion: Vec<Vec<u64>>,
}

/// The examples whose true class was among the `k` best.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TopK {
    /// How many classes count.
    pub k: usize,
    /// How many examples those were.
    pub correct: u64,
    /// Their share.
    pub accuracy: f64,
}

/// How a classifier did on one class.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassCounts {
    /// Its name, or else its number.
    pub label: String,
    /// How many examples it has.
    pub examples: u64,
    /// The share of them that were recognised, if there are any.
    pub recall: Option<f64>,
    /// The share of the answers with this class that were right, if there were any.
    pub precision: Option<f64>,
}

impl Evaluation {
    /// `confusion` has a row and a column for each of the `labels`.
    pub(super) fn new(
        labels: Vec<String>,
        confusion: Vec<Vec<u64>>,
        k: usize,
        among_best: u64,
    ) -> Self {
        let share = |part: u64, whole: u64| (whole > 0).then(|| part as f64 / whole as f64);
        let counts = |(class, label): (usize, String)| {
            let (correct, examples) = (confusion[class][class], confusion[class].iter().sum());
            let answers = confusion.iter().map(|row| row[class]).sum();
            ClassCounts {
                label,
                examples,
                recall: share(correct, examples),
                precision: share(correct, answers),
            }
        };
        let classes: Vec<_> = labels.into_iter().enumerate().map(counts).collect();
        let examples = classes.iter().map(|class| class.examples).sum();
        let correct = (0..classes.len()).map(|class| confusion[class][class]).sum();
        let accuracy = |correct| share(correct, examples).unwrap_or(0.0);
        let top_k = TopK { k, correct: among_best, accuracy: accuracy(among_best) };
        Self { examples, correct, accuracy: accuracy(correct), top_k, classes, confusion }
    }

    /// Writes it for a terminal.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let of_all = |correct, share| {
            format!("{} of {} ({})", count(correct), count(self.examples), percent(Some(share)))
        };
        writeln!(out, "accuracy: {}", of_all(self.correct, self.accuracy))?;
        let TopK { k, correct, accuracy } = self.top_k;
        if (2..self.classes.len()).contains(&k) {
            writeln!(out, "top {k}: {}", of_all(correct, accuracy))?;
        }
        let labels: Vec<_> = self.classes.iter().map(|class| for_terminal(&class.label)).collect();
        match labels.len() {
            ..=MOST_COLUMNS => self.write_matrix(&labels, out),
            _ => self.write_mistakes(&labels, out),
        }
    }

    fn write_matrix(&self, labels: &[String], out: &mut dyn Write) -> io::Result<()> {
        const CORNER: &str = "true \\ answer";
        let name = |class: usize| match &labels[class] {
            label if *label == class.to_string() => format!("{class:>2}"),
            label => format!("{class:>2} {label}"),
        };
        let names: Vec<_> = (0..labels.len()).map(name).collect();
        let first = names.iter().map(|name| name.chars().count()).fold(CORNER.len(), usize::max);
        let width =
            2 + self.confusion.iter().flatten().max().map_or(0, |most| most.to_string().len());
        write!(out, "\n{CORNER:first$}")?;
        (0..labels.len()).try_for_each(|class| write!(out, "{class:>width$}"))?;
        writeln!(out, "   recall  precision")?;
        for ((name, row), class) in names.iter().zip(&self.confusion).zip(&self.classes) {
            write!(out, "{name:first$}")?;
            row.iter().try_for_each(|count| write!(out, "{count:>width$}"))?;
            writeln!(out, "{:>9}{:>11}", percent(class.recall), percent(class.precision))?;
        }
        Ok(())
    }

    fn write_mistakes(&self, labels: &[String], out: &mut dyn Write) -> io::Result<()> {
        let cells = self.confusion.iter().enumerate().flat_map(|(truth, row)| {
            row.iter().enumerate().map(move |(answer, &times)| (times, truth, answer))
        });
        let mut mistakes: Vec<_> =
            cells.filter(|&(times, truth, answer)| times > 0 && truth != answer).collect();
        mistakes.sort_by_key(|&(times, ..)| std::cmp::Reverse(times));
        if !mistakes.is_empty() {
            writeln!(out, "\nThe commonest mistakes; --json has the whole matrix:")?;
        }
        mistakes.iter().take(10).try_for_each(|&(times, truth, answer)| {
            writeln!(out, "{:>8} {} taken for {}", count(times), labels[truth], labels[answer])
        })
    }
}

fn percent(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("{:.2}%", 100.0 * share))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(evaluation: &Evaluation) -> String {
        let mut text = Vec::new();
        evaluation.write_text(&mut text).unwrap();
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn rows_are_the_truth_and_columns_the_answers() {
        let confusion = vec![vec![12, 4, 0], vec![0, 4, 0], vec![0, 0, 0]];
        let evaluation =
            Evaluation::new(["cat", "dog", "2"].map(String::from).into(), confusion, 2, 19);
        let expected = "\
accuracy: 16 of 20 (80.00%)
top 2: 19 of 20 (95.00%)

true \\ answer   0   1   2   recall  precision
 0 cat         12   4   0   75.00%    100.00%
 1 dog          0   4   0  100.00%     50.00%
 2              0   0   0        -          -
";
        assert_eq!(text(&evaluation), expected);
    }

    #[test]
    fn many_classes_show_their_commonest_mistakes() {
        let mut confusion = vec![vec![0; 21]; 21];
        (confusion[1][1], confusion[2][3], confusion[20][0]) = (9, 1, 5);
        let labels = (0..21).map(|class| format!("c{class}")).collect();
        let text = text(&Evaluation::new(labels, confusion, 1, 9));
        assert!(text.ends_with("5 c20 taken for c0\n       1 c2 taken for c3\n"), "{text}");
    }
}
