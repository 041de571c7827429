use ndarray::{Array2, ArrayView2};
use std::fmt;

/// How often each class was taken for each other. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Confusion {
    classes: Vec<String>,
    counts: Array2<usize>,
}

impl Confusion {
    /// Counts (truth, answer) pairs of labels.
    pub fn new(pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let pairs: Vec<[String; 2]> =
            pairs.into_iter().map(|(truth, answer)| [truth.as_ref().into(), answer.as_ref().into()]).collect();
        let mut classes = pairs.concat();
        classes.sort();
        classes.dedup();
        let mut counts = Array2::zeros((classes.len(), classes.len()));
        pairs
            .into_iter()
            .for_each(|pair| counts[pair.map(|label| classes.partition_point(|class| *class < label))] += 1);
        Self { classes, counts }
    }

    /// Every label that was true or was answered, in order.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The counts, with a row for each truth and a column for each answer.
    pub fn counts(&self) -> ArrayView2<'_, usize> {
        self.counts.view()
    }

    /// The share of right answers, or `None` if there were no pairs.
    pub fn accuracy(&self) -> Option<f64> {
        (!self.classes.is_empty()).then(|| self.counts.diag().sum() as f64 / self.counts.sum() as f64)
    }

    /// The mean of each class's F1, or `None` if there were no pairs.
    pub fn macro_f1(&self) -> Option<f64> {
        let f1 = |class: usize| {
            2.0 * self.counts[[class, class]] as f64
                / (self.counts.row(class).sum() + self.counts.column(class).sum()) as f64
        };
        (!self.classes.is_empty()).then(|| (0..self.classes.len()).map(f1).sum::<f64>() / self.classes.len() as f64)
    }
}

impl fmt::Display for Confusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.classes.iter().map(|class| class.chars().count()).fold(14, usize::max);
        write!(f, "   {:width$}", "truth \\ answer")?;
        (1..=self.classes.len()).try_for_each(|number| write!(f, " {number:>5}"))?;
        for (index, (class, counts)) in self.classes.iter().zip(self.counts.outer_iter()).enumerate() {
            write!(f, "\n{:>2} {class:width$}", index + 1)?;
            counts.iter().try_for_each(|count| write!(f, " {count:>5}"))?;
        }
        self.accuracy()
            .zip(self.macro_f1())
            .map_or(Ok(()), |(accuracy, f1)| write!(f, "\naccuracy {accuracy:.3}, macro F1 {f1:.3}"))
    }
}
