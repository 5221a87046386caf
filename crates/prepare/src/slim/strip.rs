//! Drops what no inference reads.

use std::collections::BTreeSet;

use arenite::{Builtin, TensorType};

use super::graph::{Graph, Tensor};

/// Empties the tensors that nothing uses, and takes the names of the others, but for those that
/// are `named`. Layers lose the quantization that follows from the rest.
pub(super) fn strip(graph: &mut Graph<'_>, named: &BTreeSet<usize>) {
    let readers = graph.readers();
    let written = graph.operators.iter().flat_map(|it| &it.outputs).map(|&it| it as usize);
    let present: BTreeSet<_> = written.chain(graph.ports()).chain(named.iter().copied()).collect();
    let is_used = |index: usize| !readers[index].is_empty() || present.contains(&index);
    let outside: BTreeSet<_> = graph.ports().collect();
    for (index, tensor) in graph.tensors.iter_mut().enumerate() {
        if !is_used(index) {
            *tensor = Tensor::new(TensorType::Float32, Vec::new());
        } else if !named.contains(&index) {
            tensor.name = &[];
        }
        let mut roles =
            readers[index].iter().map(|&(by, at)| role(graph.operators[by].builtin, at));
        let only_role = roles.next().flatten().filter(|&first| roles.all(|it| it == Some(first)));
        match only_role.filter(|_| tensor.is_constant() && !outside.contains(&index)) {
            Some(Role::Weights) if tensor.zero_points.iter().all(|&byte| byte == 0) => {
                tensor.zero_points = tensor.zero_points.get(..size_of::<i64>()).unwrap_or_default();
            }
            Some(Role::Bias) => (tensor.scales, tensor.zero_points) = Default::default(),
            _ => {}
        }
    }
    let end = (0..graph.tensors.len()).rfind(|&index| is_used(index)).map_or(0, |last| last + 1);
    graph.tensors.truncate(end);
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// One zero point stands for that of each channel.
    Weights,
    /// Its scale is the input's times the weights'.
    Bias,
}

fn role(operator: Builtin, position: usize) -> Option<Role> {
    let bias = match operator {
        Builtin::CONV_2D | Builtin::DEPTHWISE_CONV_2D | Builtin::FULLY_CONNECTED => 2,
        Builtin::TRANSPOSE_CONV => 3,
        _ => return None,
    };
    if position == 1 { Some(Role::Weights) } else { (position == bias).then_some(Role::Bias) }
}
