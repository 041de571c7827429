use crate::dice::Dice;

/// The few programmes that a household uses on one machine.
///
/// A programme is a stream of draws that comes out the same each time, so its runs share their plan and differ
/// only by what the run's own dice add.
#[derive(Clone, Copy)]
pub(super) struct Programmes(u64);

impl Programmes {
    pub(super) fn draw(dice: &mut Dice) -> Self {
        Self(dice.seed())
    }

    pub(super) fn choose(self, dice: &mut Dice) -> Dice {
        Dice::stream(self.0, dice.pick(&[0, 0, 0, 0, 0, 0, 1, 1, 2, 3]))
    }
}
