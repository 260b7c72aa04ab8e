//! Dependency ordering on numbered vertices, in linear time.
//!
//! ```
//! use tonegraph_graph::order::{Lists, depth_first};
//!
//! // Vertex 0 needs 2, which needs 1.
//! let sources = Lists::new(3, [(0, 2), (2, 1)].into_iter());
//! assert_eq!(depth_first(&sources, 0), Ok(vec![1, 2, 0]));
//! ```

/// For each vertex, a list of numbers, all stored in one array.
#[derive(Clone, Debug, Default)]
pub struct Lists {
    ends: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Groups `(vertex, item)` pairs by vertex, keeping their order.
    pub fn new(vertices: usize, pairs: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let mut ends = vec![0; vertices];
        for (vertex, _) in pairs.clone() {
            ends[vertex] += 1;
        }
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut items = vec![0; total as usize];
        for (vertex, item) in pairs {
            items[ends[vertex] as usize] = item as u32;
            ends[vertex] += 1;
        }
        Self { ends, items }
    }

    /// One vertex's items.
    #[inline]
    pub fn of(&self, vertex: usize) -> impl ExactSizeIterator<Item = usize> + Clone + '_ {
        self.slice(vertex).iter().map(|&item| item as usize)
    }

    #[inline]
    fn slice(&self, vertex: usize) -> &[u32] {
        let start = vertex.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.items[start as usize..self.ends[vertex] as usize]
    }
}

/// Orders the vertices depth first, each after its `sources`, starting from `root` and then from the lowest numbers.
///
/// Fails with the vertices of a cycle, in the direction of flow.
pub fn depth_first(sources: &Lists, root: usize) -> Result<Vec<usize>, Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        New,
        Open,
        Done,
    }
    let count = sources.ends.len();
    let mut marks = vec![Mark::New; count];
    let mut order = Vec::with_capacity(count);
    // An explicit stack, because a chain can be far deeper than the thread's.
    let mut stack: Vec<(usize, usize)> = Vec::new();
    for start in std::iter::once(root).chain(0..count) {
        if marks[start] == Mark::New {
            stack.push((start, 0));
        }
        while let Some((vertex, visited)) = stack.last_mut() {
            marks[*vertex] = Mark::Open;
            let Some(&source) = sources.slice(*vertex).get(*visited) else {
                marks[*vertex] = Mark::Done;
                order.push(*vertex);
                stack.pop();
                continue;
            };
            *visited += 1;
            let source = source as usize;
            match marks[source] {
                Mark::New => stack.push((source, 0)),
                Mark::Done => {}
                Mark::Open => {
                    let downstream =
                        stack.iter().rev().map(|&(vertex, _)| vertex).take_while(|&vertex| vertex != source);
                    return Err(std::iter::once(source).chain(downstream).collect());
                }
            }
        }
    }
    Ok(order)
}
