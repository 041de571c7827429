//! Picks the nearest few out of many squared distances.

/// A squared distance, and the point's place in the index's order.
pub(crate) type Neighbour = (f32, u32);

/// Squares are never negative, so their bits order as they do.
pub(crate) fn order(a: &Neighbour, b: &Neighbour) -> std::cmp::Ordering {
    let key = |&(square, place): &Neighbour| u64::from(square.to_bits()) << 32 | u64::from(place);
    key(a).cmp(&key(b))
}

/// The nearest points so far, in no order.
#[derive(Clone)]
pub(crate) struct Best {
    count: usize,
    pub bound: f32,
    pub found: Vec<Neighbour>,
}

impl Best {
    pub fn new(count: usize, bound: f32) -> Self {
        Self { count, bound, found: Vec::with_capacity(2 * count.min(64)) }
    }

    pub fn restart(&mut self, bound: f32) {
        self.found.clear();
        self.bound = bound;
    }

    #[inline(always)]
    pub fn offer(&mut self, squares: &[f32], first: usize, accept: impl Fn(usize) -> bool) {
        if self.found.is_empty() && squares.len() > 4 * self.count && self.bound == f32::MAX {
            // One more than is wanted allows for the query itself.
            let guess = enough_within(squares, self.count + 1);
            let mut accepted = 0;
            each_within(squares, guess, |index, _| accepted += usize::from(accept(first + index)));
            if accepted >= self.count {
                self.bound = guess;
            }
        }
        each_within(squares, self.bound, |index, square| {
            if accept(first + index) {
                self.found.push((square, (first + index) as u32));
            }
        });
        if self.found.len() >= 2 * self.count {
            self.trim();
        }
    }

    pub fn trim(&mut self) {
        if self.found.len() == self.count {
            self.bound = self.found.iter().map(|found| found.0).fold(0.0, f32::max);
        } else if self.found.len() > self.count {
            self.bound = self.found.select_nth_unstable_by(self.count - 1, order).1.0;
            self.found.truncate(self.count);
        }
    }
}

/// Calls `visit` with the place and value of each of `values` that is at most `bound`.
#[inline(always)]
fn each_within(values: &[f32], bound: f32, mut visit: impl FnMut(usize, f32)) {
    for (index, group) in values.chunks(64).enumerate() {
        // A whole group is compared without branching, in a few vector instructions.
        let mut within = group.iter().zip(0..).fold(0, |bits, (&value, bit)| bits | u64::from(value <= bound) << bit);
        while within != 0 {
            let place = within.trailing_zeros() as usize;
            visit(64 * index + place, group[place]);
            within &= within - 1;
        }
    }
}

/// A bound that at least `count` of the `squares` are within, and seldom many more.
#[inline(always)]
fn enough_within(squares: &[f32], count: usize) -> f32 {
    const GROUPS: usize = 128;
    if count > GROUPS {
        return f32::MAX;
    }
    let mut least = [f32::MAX.to_bits(); GROUPS];
    for squares in squares.chunks(GROUPS) {
        least.iter_mut().zip(squares).for_each(|(least, square)| *least = square.to_bits().min(*least));
    }
    // Bisection on the leading bits takes no branch, unlike a selection.
    let mut bound = 0;
    for bit in (19..31).rev() {
        let within: u32 = least.iter().map(|&least| u32::from(least < bound | 1 << bit)).sum();
        bound |= u32::from((within as usize) < count) << bit;
    }
    f32::from_bits(bound | ((1 << 19) - 1))
}
