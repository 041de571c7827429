//! Live disaggregation: the batch computation, run on a short buffer as samples arrive.

use crate::HybridModel;
use nilm_core::{Disaggregator, Error, Recording, Result, Sample, Time};
use nilm_window::Grid;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The rate of the samples is checked on this many of the latest.
const RATE_SAMPLES: usize = 16;

/// An appliance switched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// Its place among the model's appliances.
    pub appliance: usize,
    /// Whether it is now on.
    pub on: bool,
}

/// The final estimate for one sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Update {
    /// The sample's time.
    pub time: Time,
    /// Each appliance's power, in the model's order.
    pub watts: Vec<f32>,
    /// The probability that each is on.
    pub on_probability: Vec<f32>,
    /// The consumption that no appliance accounts for.
    pub other: f32,
    /// The appliances that crossed their threshold at this sample. All start as off.
    pub events: Vec<Event>,
}

/// All that a [`Stream`] remembers. Save it with serde, and give it to [`Stream::restore`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StreamState {
    period: Duration,
    origin: Option<Time>,
    /// The context that estimates still need, and then the samples that await theirs.
    samples: Vec<Sample>,
    estimated: usize,
    on: Vec<(String, bool)>,
    exports: bool,
    dropped: u64,
}

/// Disaggregates one home live, in constant memory.
///
/// Each sample gets one [`Update`], after at most [`delay`](Self::delay), and equal to the model's
/// result on the whole recording. Train with [`Hybrid::look_ahead`](crate::Hybrid::look_ahead) for
/// a short delay. Streams share their model's weights, and each can be on its own thread.
#[derive(Clone, Debug)]
pub struct Stream {
    model: HybridModel,
    state: StreamState,
}

impl Stream {
    /// For a meter that reports at the period of the model's training data.
    pub fn new(model: &HybridModel) -> Result<Self> {
        Self::with_period(model, model.spec().data_period)
    }

    /// For a meter that reports every `period`.
    pub fn with_period(model: &HybridModel, period: Duration) -> Result<Self> {
        let on = model.appliances().iter().map(|appliance| (appliance.name.clone(), false)).collect();
        Self::restore(
            model,
            StreamState { period, origin: None, samples: vec![], estimated: 0, on, exports: false, dropped: 0 },
        )
    }

    /// Carries on from a saved state.
    pub fn restore(model: &HybridModel, state: StreamState) -> Result<Self> {
        Grid::new(Time::default(), state.period, model.period())?;
        let same_appliances =
            state.on.iter().map(|(name, _)| name).eq(model.appliances().iter().map(|appliance| &appliance.name));
        let origin_fits =
            state.origin.map_or(state.samples.is_empty(), |origin| (Time::MIN..=Time::MAX).contains(&origin));
        if !same_appliances || !origin_fits || state.estimated > state.samples.len() {
            return Err(Error::data("stream state", "is damaged, or belongs to a model with other appliances"));
        }
        let stream = Self { model: model.clone(), state };
        if !stream.state.samples.is_empty() {
            stream.recording(&stream.state.samples)?;
        }
        Ok(stream)
    }

    /// What to save in order to [`restore`](Self::restore) the stream.
    pub fn state(&self) -> &StreamState {
        &self.state
    }

    /// The longest that a sample waits for its estimate, while samples keep coming.
    pub fn delay(&self) -> Duration {
        let period = self.model.period();
        period * self.model.spec().tiling().last_needed(0) as u32 + period.saturating_sub(self.state.period)
    }

    /// How many samples got no estimate: repeats, those that came too late, and those holding NaN.
    pub fn dropped(&self) -> u64 {
        self.state.dropped
    }

    /// Takes a sample, and gives the estimates that it makes final: none while warming up.
    ///
    /// A late sample is put in its place unless later ones have been estimated. The stream can go on
    /// after an error. Sixteen samples in a row at the wrong rate are an [`Error::Setting`].
    pub fn push(&mut self, sample: Sample) -> Result<Vec<Update>> {
        let max_step = self.recording(&[sample])?.max_step();
        let state = &mut self.state;
        // A lone sample far ahead of one that follows it had a wrong clock, and would hold up the rest.
        let before_last = state.samples.iter().rev().nth(1).map(|before| before.time);
        if state.samples.last().is_some_and(|last| last.time - sample.time > max_step)
            && before_last.is_none_or(|before| sample.time > before)
        {
            state.samples.pop();
            state.estimated = state.estimated.min(state.samples.len());
            state.dropped += 1;
        }
        let is_known =
            [Some(sample.mains), sample.reactive, sample.generation].iter().flatten().all(|value| !value.is_nan());
        let place = state.samples.binary_search_by_key(&sample.time, |sample| sample.time).err();
        let Some(place) = place.filter(|&place| is_known && place >= state.estimated) else {
            state.dropped += 1;
            return Ok(vec![]);
        };
        state.samples.insert(place, sample);
        let origin = *state.origin.get_or_insert(sample.time);
        self.check_rate()?;

        let (state, period, tiling) = (&self.state, self.model.period(), self.model.spec().tiling());
        let grid = Grid::new(origin, state.period, period)?;
        let open_cell = grid.cell(state.samples[state.samples.len() - 1].time + state.period.min(period));
        let waiting = state.samples[state.estimated..].iter();
        self.emit(waiting.take_while(|sample| tiling.last_needed(grid.cell(sample.time)) < open_cell).count())
    }

    /// Estimates the samples that still wait, as at the end of a recording.
    pub fn flush(&mut self) -> Result<Vec<Update>> {
        self.emit(self.state.samples.len() - self.state.estimated)
    }

    /// Refuses samples that keep coming much more or less often than expected, and starts afresh.
    fn check_rate(&mut self) -> Result<()> {
        let (expected, state) = (self.state.period, &mut self.state);
        let Some(latest) = state.samples.last_chunk::<RATE_SAMPLES>() else { return Ok(()) };
        let steps = || latest.windows(2).map(|pair| pair[1].time - pair[0].time);
        if !(steps().all(|step| step > expected * 3 / 2) || steps().all(|step| step < expected / 2)) {
            return Ok(());
        }
        let cause =
            format!("samples come every {:?}, but the stream expects {expected:?}", steps().min().unwrap_or_default());
        state.dropped += (state.samples.len() - std::mem::take(&mut state.estimated)) as u64;
        state.samples.clear();
        Err(Error::Setting { name: "period", cause })
    }

    fn recording(&self, samples: &[Sample]) -> Result<Recording> {
        let (time, mains) = samples.iter().map(|sample| (sample.time, sample.mains)).unzip();
        let mut recording = Recording::with_period(time, self.state.period, mains)?;
        if samples.iter().all(|sample| sample.reactive.is_some()) {
            recording = recording.with_reactive(samples.iter().filter_map(|sample| sample.reactive).collect())?;
        }
        if samples.iter().any(|sample| sample.generation.is_some()) {
            recording =
                recording.with_generation(samples.iter().map(|sample| sample.generation.unwrap_or(0.0)).collect())?;
        }
        crate::dataset::network_input(&recording, self.model.needs_reactive())
    }

    fn emit(&mut self, count: usize) -> Result<Vec<Update>> {
        let Some(origin) = self.state.origin.filter(|_| count > 0) else { return Ok(vec![]) };
        let grid = Grid::new(origin, self.state.period, self.model.period())?;
        let mut recording = self.recording(&self.state.samples)?;
        let state = &mut self.state;
        state.exports |= recording.has_unmetered_generation();
        if state.exports {
            recording = recording.with_exports(nilm_core::Exports::seen_at(Time::MAX));
        }
        let estimate = self.model.estimate(&recording, state.estimated..state.estimated + count, &grid)?;
        let mut updates = vec![];
        for (row, (&time, other)) in estimate.recording().time().iter().zip(estimate.other()).enumerate() {
            let watts = estimate.watts().column(row).to_vec();
            let mut events = vec![];
            for (appliance, (known, (_, was_on))) in estimate.appliances().iter().zip(&mut state.on).enumerate() {
                let on = watts[appliance] > known.on_watts;
                events.extend((std::mem::replace(was_on, on) != on).then_some(Event { appliance, on }));
            }
            updates.push(Update {
                time,
                watts,
                on_probability: estimate.on_probability().column(row).to_vec(),
                other,
                events,
            });
        }

        state.estimated += count;
        let needed =
            self.model.context_start(&grid, state.samples[state.estimated - 1].time) - 2 * recording.max_step();
        let stale = state.samples.partition_point(|sample| sample.time < needed);
        state.samples.drain(..stale);
        state.estimated -= stale;
        Ok(updates)
    }
}
