/// Where a home is. This decides which machines are sold, how common they are, and the latitude.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Region {
    /// 230 V sockets, and washing machines that heat their own water.
    #[default]
    Europe,
    /// 120 V sockets, with 240 V circuits for dryers, ranges and air conditioners.
    NorthAmerica,
}

impl Region {
    /// Every region.
    pub const ALL: [Self; 2] = [Self::Europe, Self::NorthAmerica];

    /// The value that holds in this region.
    pub(crate) fn either<T>(self, europe: T, north_america: T) -> T {
        match self {
            Self::Europe => europe,
            Self::NorthAmerica => north_america,
        }
    }
}
