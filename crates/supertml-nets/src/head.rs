//! A head that keeps each cell's position. Early stages see too little of the picture to tell columns apart.

use supertml_kernels::Window;

use crate::graph::{Graph, Node};

const LARGEST_GRID: usize = 14;
const CHANNELS: usize = 32;
const HIDDEN: usize = 128;

/// All but the last layer.
pub(crate) fn positional(graph: &mut Graph, trunk: Node) -> Node {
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
    graph.relu(hidden)
}
