//! Reports and descriptions.

use arenite_host::ModelFile;
use arenite_host::audit::{self, Report};
use arenite_host::description::Description;
use arenite_testkit::{Builtin, Graph, Operator, Tensor, TensorType};

use crate::sample::{self, with_memories};

#[test]
fn the_parts_of_a_report_agree() {
    let model = sample::load(&with_memories(&[("sram", 4000), ("psram", 1 << 20)])).unwrap();
    let report = Report::new(&model);
    assert_eq!(report.arena, report.memories.iter().map(|memory| memory.used).sum::<usize>());
    assert_eq!(report.segments.last().unwrap().last_step + 1, report.steps.len());
    assert_eq!(report.model_traffic, model.audit().model_traffic());
    assert!(!report.buffers.is_empty());
    for buffer in &report.buffers {
        assert!(buffer.offset + buffer.bytes <= report.memories[buffer.memory].activations);
    }

    let points = audit::sweep(model.setup(), report.arena);
    let own = points.iter().find(|point| point.size == 4000).unwrap();
    assert_eq!((own.fast_traffic, own.cost), (report.memories[0].traffic, report.cost));
    assert!(points.last().unwrap().slow_traffic < own.slow_traffic);
}

#[test]
fn the_text_and_the_page_have_the_size_and_the_page_escapes_names() {
    let report = Report::new(&sample::load(&with_memories(&[("<b>", 1_000_000)])).unwrap());
    let (mut text, mut page) = (Vec::new(), Vec::new());
    report.write_text(&mut text).unwrap();
    report.write_html("<script>", &mut page).unwrap();
    let [text, page] = [text, page].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(text.starts_with(&format!("arena {} bytes, with backend portable\n", report.arena)));
    assert!(page.contains("<td>&lt;b&gt;<td>1,000,000<td>") && !page.contains("<script"));
}

#[test]
fn a_model_that_cannot_load_is_still_described() {
    let (mut graph, tensor) = (Graph::new(), Tensor::new(TensorType::Float32, &[1, 8]));
    let ends = [graph.input(tensor.clone()), graph.output(tensor)];
    graph.operator(Operator::new(Builtin::UNIQUE, &ends[..1], &ends[1..]));
    let description =
        Description::new(&ModelFile::from_bytes(graph.build()).unwrap(), &<_>::default());
    assert_eq!(description.inputs[0].shape, [1, 8]);
    assert_eq!(
        (&*description.operators[0].name, description.unsupported[0].operator),
        ("UNIQUE", Some(0))
    );
    assert!(Description::new(&sample::file(), &<_>::default()).unsupported.is_empty());
}
