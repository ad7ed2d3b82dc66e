//! What follows a backbone.

use supertml_kernels::Window;

use crate::graph::{Graph, Node};

/// The mean of each channel over the picture.
pub(crate) fn features(graph: &mut Graph, trunk: Node) -> Node {
    graph.average_pool(trunk, Window::tiled(graph.dims(trunk).height))
}

/// The paper's head: the backbone's own, with a new last layer.
pub(crate) fn pooled(graph: &mut Graph, trunk: Node, outputs: usize) {
    let features = features(graph, trunk);
    graph.dense(features, "head.out", outputs);
}

/// A head that keeps each cell's position. Early stages see too little of the picture to tell columns apart.
pub(crate) fn positional(graph: &mut Graph, trunk: Node, outputs: usize) {
    const LARGEST_GRID: usize = 14;
    const CHANNELS: usize = 32;
    const HIDDEN: usize = 128;
    let side = graph.dims(trunk).height;
    let step = side.div_ceil(LARGEST_GRID);
    let padding = (side.next_multiple_of(step) - side).div_ceil(2);
    let grid = if step == 1 {
        trunk
    } else {
        graph.average_pool(trunk, Window { padding: [padding; 2], ..Window::tiled(step) })
    };
    let narrow = graph.normed(grid, ["head.narrow", "head.narrow_bn"], Window::tiled(1), CHANNELS);
    graph.relu(narrow);
    let hidden = graph.dense(narrow, "head.hidden", HIDDEN);
    graph.relu(hidden);
    graph.dense(hidden, "head.out", outputs);
}
