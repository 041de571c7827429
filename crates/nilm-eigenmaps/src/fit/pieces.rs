/// The connected pieces of a graph, by union-find.
pub(crate) struct Pieces {
    parents: Vec<u32>,
    pub count: usize,
}

impl Pieces {
    pub fn new(nodes: usize) -> Self {
        Self { parents: (0..nodes as u32).collect(), count: nodes }
    }

    fn root(&mut self, mut node: u32) -> u32 {
        while self.parents[node as usize] != node {
            self.parents[node as usize] = self.parents[self.parents[node as usize] as usize];
            node = self.parents[node as usize];
        }
        node
    }

    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
        self.count -= usize::from(a != b);
    }

    /// Each node's piece, numbered from 0.
    pub fn labels(&mut self) -> Vec<u32> {
        let (mut labels, mut next) = (vec![], 0..);
        for node in 0..self.parents.len() as u32 {
            // A root is its piece's lowest node, so it has its label already.
            let root = self.root(node);
            labels.extend(if root == node { next.next() } else { Some(labels[root as usize]) });
        }
        labels
    }
}
