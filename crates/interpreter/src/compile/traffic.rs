//! The bytes that a node moves, by the rules of the [cost model](crate::cost).

use super::graph::{Access, Graph, Input, Node, Workspace};
use super::ids::MemoryId;
use super::memories::Target;
use crate::cost::{Bill, Cache, Cost, Flow, Price, Run};
use crate::program::{Window, padded};

/// The prices of what a node reads besides activations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Prices {
    pub cache: Cache,
    pub model: Price,
    /// Of the program's tables.
    pub program: Price,
    pub variables: Price,
}

impl Prices {
    pub(crate) const FREE: Self = Self {
        cache: Cache { bytes: 0, line: 0 },
        model: Price::FREE,
        program: Price::FREE,
        variables: Price::FREE,
    };

    /// With all persistent data in one memory.
    pub(crate) fn of(target: &Target<'_>, home: MemoryId) -> Self {
        let (model, variables) = (target.model_price, target.memories[home].price);
        let program = if target.is_stored { model } else { variables };
        Self { cache: target.memories.cache, model, program, variables }
    }
}

#[inline(never)]
pub(crate) fn run_of(
    graph: &Graph<'_>,
    node: &Node,
    bands: u32,
    fetched_rows: u8,
    cache: Cache,
) -> Run {
    let (profile, has_lookup) = (graph.details_of(node).profile, node.lookup.is_some());
    let (rows, row_bytes) = (node.rows, node.row_bytes);
    Run { profile, cache, rows, row_bytes, bands, has_lookup, fetched: 0 }
        .fetching(fetched_rows.into(), fetched_bytes(graph, node, fetched_rows))
}

/// The window over the input that a node could fetch, if it goes over that more than once.
#[inline(never)]
pub(crate) fn fetchable<'g>(graph: &'g Graph<'_>, node: &Node) -> Option<&'g Window> {
    let input = graph.inputs_of(node).first().filter(|it| it.access() == Access::Fetchable)?;
    graph.window_of(input).filter(|_| graph.details_of(node).profile.more_passes != 0)
}

/// The room in which a node fetches the input of so many `rows` at a time, or 0.
#[inline(never)]
pub(crate) fn fetched_bytes(graph: &Graph<'_>, node: &Node, rows: u8) -> u32 {
    fetchable(graph, node).filter(|_| rows != 0).map_or(0, |window| window.bytes_under(rows.into()))
}

/// The flow in an input that is no weight.
pub(crate) fn of_input(graph: &Graph<'_>, run: &Run, input: &Input) -> Flow {
    match (input.access(), graph.window_of(input)) {
        _ if input.is_weight() => Flow::NONE,
        (Access::Scales, _) => Flow::NONE,
        (Access::State, _) => run.rewritten(input.bytes()),
        (_, Some(window)) => run.read(window),
        (_, None) => run.constant(input.bytes()),
    }
}

/// The flows in a node's scratch, and in what it holds during its segment.
pub(crate) fn of_workspace(run: &Run, workspace: &Workspace) -> [Flow; 2] {
    let mut held = run.rewritten(workspace.carry);
    held += run.rewritten(workspace.rederived);
    [run.rewritten(workspace.scratch), held]
}

/// The constants that each band of a node reads: weights, kept derived data and a lookup table.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Constants {
    /// If they are read where they lie.
    pub at_home: Bill,
    /// For making a staged copy, and the flow in that.
    copying: Bill,
    pub in_copy: Flow,
    /// The room for the copy.
    pub room: u64,
}

impl Constants {
    pub(crate) fn of(
        graph: &Graph<'_>,
        node: &Node,
        run: &Run,
        kept: u32,
        prices: &Prices,
    ) -> Self {
        let mut sum = Self::default();
        let mut add = |bytes: u32, price: Price| {
            sum.at_home += price.of(run.constant(bytes));
            sum.copying += price.of(Flow::read_once(bytes));
            sum.copying += Cost::of_copying(bytes.into()).into();
            sum.in_copy += run.constant(bytes);
            sum.room += staged_bytes(bytes, prices.cache);
        };
        graph.weights_of(node).for_each(|input| add(input.bytes(), prices.model));
        [kept, node.lookup_bytes()]
            .into_iter()
            .filter(|&it| it != 0)
            .for_each(|it| add(it, prices.program));
        sum
    }

    /// If they are staged in a memory of this price, where that can cost less.
    pub(crate) fn staged(&self, price: Price) -> Option<Bill> {
        let mut bill = self.copying;
        bill += price.of(self.in_copy);
        (bill.cold < self.at_home.cold).then_some(bill)
    }
}

/// A staged constant has its cache lines to itself.
pub(crate) fn staged_bytes(bytes: u32, cache: Cache) -> u64 {
    let spare = u64::from(cache.line.saturating_sub(1));
    (padded(bytes) + spare) & !spare
}

/// A caller who pushes rows does so to hold no frame, so storing more than a quarter of one costs
/// more than any time that it could save.
pub(crate) fn frame_penalty(node: &Node, stored: u32) -> Cost {
    /// No byte saves a million cycles.
    const FOR_EACH_BYTE: Cost = Cost(1 << 20);
    let holds_frame = node.is_feed() && stored > node.rows * node.row_bytes / 4;
    if holds_frame { FOR_EACH_BYTE.times(stored.into()) } else { Cost::ZERO }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::graph::testing::GraphBuilder;

    #[test]
    fn staging_pays_only_if_it_saves_more_than_the_copy_costs() {
        let mut builder = GraphBuilder::default();
        let x = builder.input(8, 8);
        let y = builder.conv(x, 1, 8, 100);
        let graph = &builder.finish(&[y]);
        let prices = &Prices { model: Price { wait: 15, is_cached: false }, ..Prices::FREE };
        let constants = |bands| {
            let node = &graph.nodes[0];
            Constants::of(graph, node, &run_of(graph, node, bands, 0, prices.cache), 0, prices)
        };
        assert_eq!(constants(1).staged(Price::FREE), None);
        assert_eq!(constants(2).staged(Price::FREE), Some(Cost(1500 + 100).into()));
        assert_eq!(constants(8).staged(prices.model), None);
    }
}
