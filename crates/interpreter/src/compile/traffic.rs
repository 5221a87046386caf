//! The bytes that a node moves, by the rules of the [cost model](crate::cost). The scheduler and
//! the placer both count with these.

use super::graph::{Access, Action, Graph, Input, Node, Workspace};
use super::ids::MemoryId;
use super::memories::Target;
use crate::cost::{Cost, Price, Reuse};
use crate::program::padded;

/// The prices of what a node reads besides activations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Prices {
    pub model: Price,
    pub derived: Price,
    pub lookups: Price,
    pub variables: Price,
}

impl Prices {
    pub(crate) const EVEN: Self = Self {
        model: Price::LEAST,
        derived: Price::LEAST,
        lookups: Price::LEAST,
        variables: Price::LEAST,
    };

    /// With the derived data, the lookup tables and the variables in these memories.
    pub(crate) fn of(target: &Target<'_>, homes: [MemoryId; 3]) -> Self {
        let model = target.model_price;
        let [derived, lookups, variables] = homes.map(|home| target.memories[home].price);
        let (derived, lookups) = if target.is_stored { (model, model) } else { (derived, lookups) };
        Self { model, derived, lookups, variables }
    }
}

/// The constants that each band of a node reads: weights, kept derived data and a lookup table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Constants {
    bytes: u64,
    /// The room for a staged copy.
    pub padded_bytes: u64,
    /// Of reading them once from where they lie.
    cost: Cost,
}

impl Constants {
    pub(crate) fn of(
        graph: &Graph<'_>,
        node: &Node,
        workspace: &Workspace,
        prices: &Prices,
    ) -> Self {
        let mut sum = Self { bytes: 0, padded_bytes: 0, cost: Cost::ZERO };
        let mut add = |bytes: u32, price: Price| {
            sum.bytes += u64::from(bytes);
            sum.padded_bytes += padded(bytes);
            sum.cost += price.of(bytes.into());
        };
        if !is_jump(node) {
            graph.weights_of(node).for_each(|input| add(input.bytes(), prices.model));
        }
        add(workspace.kept, prices.derived);
        add(node.lookup_bytes(), prices.lookups);
        sum
    }

    /// Of what is read from where they lie.
    pub(crate) fn cost_at_home(&self, bands: u64, is_staged: bool) -> Cost {
        self.cost.times(if is_staged { Reuse::Once } else { Reuse::EachBand }.traffic(1, bands))
    }

    pub(crate) fn traffic_in_copy(&self, bands: u64) -> u64 {
        Reuse::Staged.traffic(self.bytes, bands)
    }

    /// What a copy in a memory of this price saves, if anything.
    pub(crate) fn staging_gain(&self, bands: u64, price: Price) -> Option<Cost> {
        let with_copy = self.cost_at_home(bands, true) + price.of(self.traffic_in_copy(bands));
        Some(self.cost_at_home(bands, false) - with_copy).filter(|&gain| gain > Cost::ZERO)
    }
}

fn is_jump(node: &Node) -> bool {
    matches!(node.action, Action::Jump { .. })
}

/// The bytes that a node moves in one of its inputs, which [`Constants`] do not count.
pub(crate) fn of_input(graph: &Graph<'_>, node: &Node, workspace: &Workspace, nth: usize) -> u64 {
    /// Only a concatenation has more, and comparing all its inputs would take quadratic time.
    const COMPARED: usize = 8;
    let inputs = graph.inputs_of(node);
    let (input, bytes) = (&inputs[nth], u64::from(inputs[nth].bytes()));
    let is_same =
        |other: &Input| (other.source(), other.bytes()) == (input.source(), input.bytes());
    match (input.access(), graph.window_of(input)) {
        _ if is_jump(node) || input.is_weight() => 0,
        (Access::State, _) => Reuse::Updated.traffic(bytes, 1),
        (Access::Scales, _) if workspace.rederived == 0 => 0,
        _ if inputs[..nth.min(COMPARED)].iter().any(is_same) => 0,
        (_, Some(window)) => window.reads(0..node.rows).len() as u64 * u64::from(window.row_bytes),
        (_, None) => bytes,
    }
}

/// The bytes that a node moves in its scratch, and in what it holds during its segment.
pub(crate) fn of_workspace(workspace: &Workspace, bands: u64) -> [u64; 2] {
    let held = u64::from(workspace.carry) + u64::from(workspace.rederived);
    [workspace.scratch.into(), held].map(|bytes| Reuse::EachBand.traffic(bytes, bands))
}

/// A caller who pushes rows does so to hold no frame, so storing more than a quarter of one costs
/// more than any traffic that it could save.
pub(crate) fn hoarding_cost(node: &Node, stored: u32) -> Cost {
    /// No byte is moved a million times.
    const FOR_EACH_BYTE: Cost = Cost(1 << 20);
    let hoards = node.is_feed() && stored > node.rows * node.row_bytes / 4;
    FOR_EACH_BYTE.times(if hoards { stored.into() } else { 0 })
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
        let graph = builder.finish(&[y]);
        let prices = Prices { model: Price::of_memory(1, None), ..Prices::EVEN };
        let constants = Constants::of(&graph, &graph.nodes[0], &Workspace::default(), &prices);
        let gains = [1, 2, 8].map(|bands| constants.staging_gain(bands, Price::LEAST));
        assert_eq!(gains, [None, Some(Cost(1600 - 300)), Some(Cost(7 * 1600 - 900))]);
        assert_eq!(constants.staging_gain(8, prices.model), None);
    }

    #[test]
    fn a_value_that_is_read_twice_counts_once() {
        let mut builder = GraphBuilder::default();
        let x = builder.input(8, 8);
        let y = builder.zip(x, x);
        let graph = builder.finish(&[y]);
        let traffic = |nth| of_input(&graph, &graph.nodes[0], &Workspace::default(), nth);
        assert_eq!([0, 1].map(traffic), [64, 0]);
    }
}
