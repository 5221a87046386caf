//! Chooses among schedules and placements.
//!
//! Whether a model fits is decided by its smallest schedules alone, which do not depend on the
//! memories' sizes. So a model that loads also loads with more memory, and a refusal can name the
//! exact size that would do. Everything else here only looks for something cheaper that fits.

use arenite_plan::Planner;

use super::carve::Carver;
use super::cost::Prices;
use super::graph::{Graph, NONE, Node, Value};
use super::lower::Census;
use super::order::{Order, Sorter};
use super::place::{Placement, Placer, Room, Rooms, Sharing, Terms};
use super::schedule::{self, PROMOTIONS, Policy, Scheduler};
use crate::program::control;
use crate::{Error, Goal};

/// How much memory kernels may spend to save time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Thrift {
    Generous,
    Frugal,
    /// Frugal, and derived data lives only while its segment runs.
    Rederive,
}

/// Everything that decides a schedule and its placement, so that the best can be made again.
#[derive(Clone, Copy, Debug)]
struct Recipe {
    thrift: Thrift,
    /// Without one, layer by layer.
    policy: Option<Policy>,
    home: usize,
    sharing: Sharing,
}

impl Recipe {
    fn layers(thrift: Thrift, home: usize) -> Self {
        Self { thrift, policy: None, home, sharing: Sharing::BusiestFirst }
    }
}

/// One of the smallest schedules: a recipe in less room, as two stay on the stack.
#[derive(Clone, Copy)]
struct Small {
    /// Its bytes, then its cost.
    size: (u64, u64),
    thrift: Thrift,
    /// Its budget, and the eighths of that which are comfortable. Without one, layer by layer.
    budget: Option<(u64, u8)>,
}

impl Small {
    fn recipe(&self) -> Recipe {
        let policy = self.budget.map(|(budget, eighths)| Policy {
            comfortable: budget * u64::from(eighths) / 8,
            ..Policy::within(budget, Prices::EVEN)
        });
        Recipe { policy, ..Recipe::layers(self.thrift, 0) }
    }
}

/// The cheapest recipe that fits, so far.
#[derive(Default)]
struct Best(Option<(u64, Recipe)>);

pub(crate) struct Search<'s, 'g> {
    pub graph: &'s mut Graph<'g>,
    pub census: &'s Census,
    pub work: &'s mut [u8],
    pub planner: &'s dyn Planner,
    pub terms: &'s Terms<'s>,
    /// Sets each node's scratch and derived bytes, frugally or not.
    pub size_kernels: &'s dyn Fn(&mut Graph<'_>, bool),
    pub thrift: Option<Thrift>,
    /// The policy whose schedule the graph has, which then need not be found again.
    pub scheduled: Option<Policy>,
    /// That of the graph as it was last placed.
    pub placement: Placement,
}

/// The bytes that the stages need, one after another, to work in.
pub(crate) fn work_bytes(census: &Census, planner: &dyn Planner) -> u64 {
    let sorter = Carver::measure(|carver| _ = Sorter::carve(carver, census.nodes));
    let placer = Carver::measure(|carver| _ = Placer::carve(carver, planner, census));
    let scheduler =
        Carver::measure(|carver| _ = Scheduler::carve(carver, census.nodes, census.windows));
    sorter.max(placer).max(if census.streams { scheduler } else { 0 })
}

/// Shares of the near memory, in eighths, above which a whole tensor goes to the far one.
const THRESHOLDS: [u64; 6] = [0, 1, 2, 4, 6, 8];

/// How often a schedule is made again for less room, when packing it took more than it had.
const TRIES: u32 = 4;

impl Search<'_, '_> {
    /// Leaves the graph scheduled and placed.
    #[inline(never)]
    pub(crate) fn run(&mut self, goal: Goal) -> Result<(), Error> {
        let is_fed = self.graph.nodes.iter().any(|node| node.kernel == control::FEED);
        if goal == Goal::Speed && !is_fed && self.plainly()? {
            return Ok(());
        }

        self.choose_order();
        let (terms, mut best) = (self.terms, Best::default());
        self.start_small(&mut best)?;
        if goal == Goal::Speed {
            self.speed_up(&mut best)?;
        }
        let (_, recipe) = best.0.as_ref().ok_or(Error::Internal("no schedule fits"))?;
        self.repeat(recipe, terms)
    }

    // Each of the two phases has a frame of its own, as the scheduler runs on top of both.
    #[inline(never)]
    fn start_small(&mut self, best: &mut Best) -> Result<(), Error> {
        let mut smallest = [None; 2];
        self.smallest(&mut smallest)?;
        self.require_fit(&smallest, best)
    }

    /// Replaces the best recipe with a faster one, if one fits.
    #[inline(never)]
    fn speed_up(&mut self, best: &mut Best) -> Result<(), Error> {
        let mut cheapest = Best::default();
        for &thrift in self.thrifts(Thrift::Generous) {
            if cheapest.0.is_none() {
                self.cheapest(thrift, &mut cheapest)?;
                self.promote(&mut cheapest)?;
            }
        }
        // Generous kernels move more bytes, and are faster all the same.
        let rank = |(cost, recipe): &(u64, Recipe)| {
            (self.terms.rooms.len() == 1 && recipe.thrift != Thrift::Generous, *cost)
        };
        if let Some(found) = &cheapest.0
            && best.0.as_ref().is_none_or(|smallest| rank(found) <= rank(smallest))
        {
            *best = cheapest;
        }
        Ok(())
    }

    fn thrifts(&self, first: Thrift) -> &'static [Thrift] {
        let all = &[Thrift::Generous, Thrift::Frugal, Thrift::Rederive];
        &all[first as usize..if self.terms.stored { 2 } else { 3 }]
    }

    /// Layer by layer with generous kernels, if that fits the cheapest memory: nothing costs less.
    #[inline(never)]
    fn plainly(&mut self) -> Result<bool, Error> {
        let terms = self.terms;
        let Some(home) = terms.rooms.homes().last() else { return Ok(false) };
        let recipe = Recipe::layers(Thrift::Generous, home);
        let mut lowest = (u64::MAX, Order::File);
        let orders = Order::choices(self.graph);
        for &order in orders.iter().filter(|_| orders.len() > 1) {
            self.arrange(order);
            let used = self.follow(&recipe, terms)?.then(|| self.placement.used.iter().sum());
            if let Some(used) = used.filter(|&used| used < lowest.0) {
                lowest = (used, order);
            }
        }
        self.arrange(lowest.1);
        let cheapest = terms.rooms.for_activations().next();
        let (placed, placement) = (self.follow(&recipe, terms)?, &self.placement);
        let elsewhere = |memory| Some(memory) != cheapest && placement.activations[memory] > 0;
        Ok(placed
            && placement.shortfall(terms.rooms).is_none()
            && !(0..terms.rooms.len()).any(elsewhere))
    }

    fn arrange(&mut self, order: Order) {
        self.scheduled = None;
        Sorter::carve(&mut Carver::new(self.work), self.graph.nodes.len())
            .arrange(self.graph, order);
    }

    /// Puts the nodes in the order that has the smallest schedule.
    #[inline(never)]
    fn choose_order(&mut self) {
        let orders = Order::choices(self.graph);
        if orders.len() > 1 && self.graph.streams {
            self.economize(Thrift::Frugal);
            let budget_of = |&&order: &&Order| {
                self.arrange(order);
                self.least_budget()
            };
            let order = orders.iter().min_by_key(budget_of).copied();
            self.arrange(order.unwrap_or(Order::File));
        } else {
            self.arrange(Order::File);
        }
    }

    #[inline(never)]
    fn least_budget(&mut self) -> u64 {
        self.scheduled = None;
        let (nodes, windows) = (self.graph.nodes.len(), self.graph.windows.len());
        let mut scheduler = Scheduler::carve(&mut Carver::new(self.work), nodes, windows);
        scheduler.least_budget(self.graph, &Policy::within(0, Prices::EVEN))
    }

    fn economize(&mut self, thrift: Thrift) {
        if self.thrift.replace(thrift) != Some(thrift) {
            self.scheduled = None;
            (self.size_kernels)(self.graph, thrift != Thrift::Generous);
            for node in self.graph.nodes.iter_mut() {
                let rederives = thrift == Thrift::Rederive && node.derived >= Node::LEAST_REDERIVED;
                node.flags.set(Node::REDERIVES, rederives || node.flags.has(Node::WEIGHTS_VARY));
            }
        }
    }

    /// Schedules and places the graph, unless the recipe's budget allows no schedule.
    #[inline(always)]
    fn follow(&mut self, recipe: &Recipe, terms: &Terms<'_>) -> Result<bool, Error> {
        if !self.schedule(recipe) {
            return Ok(false);
        }
        self.place(recipe, terms).map(|()| true)
    }

    /// Follows a recipe that has given a schedule before.
    fn repeat(&mut self, recipe: &Recipe, terms: &Terms<'_>) -> Result<(), Error> {
        self.follow(recipe, terms)?
            .then_some(())
            .ok_or(Error::Internal("a schedule cannot be repeated"))
    }

    #[inline(never)]
    fn schedule(&mut self, recipe: &Recipe) -> bool {
        self.economize(recipe.thrift);
        let scheduled = self.scheduled.take();
        let Some(policy) = &recipe.policy else {
            schedule::layer_by_layer(self.graph);
            return true;
        };
        let (nodes, windows) = (self.graph.nodes.len(), self.graph.windows.len());
        let found = scheduled.as_ref() == Some(policy)
            || Scheduler::carve(&mut Carver::new(self.work), nodes, windows)
                .cheapest(self.graph, policy);
        self.scheduled = found.then_some(*policy);
        found
    }

    /// Places the schedule that the graph has.
    #[inline(never)]
    fn place(&mut self, recipe: &Recipe, terms: &Terms<'_>) -> Result<(), Error> {
        let mut placer = Placer::carve(&mut Carver::new(self.work), self.planner, self.census);
        let (policy, choices) = (recipe.policy.as_ref(), (recipe.home, recipe.sharing));
        Ok(placer.place(self.graph, terms, policy, choices, &mut self.placement)?)
    }

    /// The smallest schedule of each frugal kind, the smaller of the two first.
    #[inline(never)]
    fn smallest(&mut self, found: &mut [Option<Small>; 2]) -> Result<(), Error> {
        let mut rooms = Rooms::default();
        rooms.push(Room::unlimited(1));
        let terms = Terms { rooms: &rooms, model_price: 1, pins: None, ..*self.terms };
        for (slot, &thrift) in found.iter_mut().zip(self.thrifts(Thrift::Frugal)) {
            let mut budget = None;
            // Where segments have no need to come close to the peak, they pack better if they don't.
            for eighths in [None, Some(8), Some(7), Some(5), Some(0)] {
                let mut small = Small { size: (0, 0), thrift, budget: budget.zip(eighths) };
                if !self.follow(&small.recipe(), &terms)? {
                    break;
                }
                small.size = (self.placement.used[0], self.placement.cost);
                if slot.as_ref().is_none_or(|least| small.size < least.size) {
                    *slot = Some(small);
                }
                match budget {
                    None if self.graph.streams => budget = Some(self.least_budget()),
                    Some(budget) if self.placement.activations[0] > budget + budget / 128 => {}
                    _ => break,
                }
            }
        }
        if let [Some(kept), Some(rederived)] = found
            && rederived.size.0 < kept.size.0
        {
            found.swap(0, 1);
        }
        Ok(())
    }

    /// Finds the first of the smallest schedules that fits, or says what is missing.
    #[inline(never)]
    fn require_fit(&mut self, smallest: &[Option<Small>; 2], best: &mut Best) -> Result<(), Error> {
        let (terms, mut nearest) = (self.terms, None);
        for small in smallest.iter().flatten() {
            let mut cut = Recipe { sharing: Sharing::Cut, ..small.recipe() };
            for (nth, home) in terms.rooms.homes().enumerate() {
                cut.home = home;
                if nth == 0 {
                    self.repeat(&cut, terms)?
                } else {
                    self.place(&cut, terms)?
                }
                let placement = &self.placement;
                let Some((memory, missing)) = placement.shortfall(terms.rooms) else {
                    self.offer(&cut, best);
                    if terms.rooms.len() > 1 {
                        cut.sharing = Sharing::BusiestFirst;
                        self.place(&cut, terms)?;
                        self.offer(&cut, best);
                    }
                    return Ok(());
                };
                // Advice is best if one memory alone must grow, and a cheap one is hard to grow.
                let overfull = |&m: &usize| placement.used[m] > terms.rooms.get(m).free.into();
                let count = terms.rooms.cheapest_first().filter(overfull).count();
                let rank = (count, u64::MAX - terms.rooms.price(memory), missing);
                if nearest.is_none_or(|(least, _)| rank < least) {
                    nearest = Some((rank, memory));
                }
            }
        }
        let ((.., missing), memory) = nearest.ok_or(Error::Memories)?;
        let available = terms.rooms.get(memory).free.into();
        Err(Error::TooSmall { memory, needed: available + missing, available })
    }

    /// Keeps a recipe if its placement fits and is the cheapest yet.
    fn offer(&self, recipe: &Recipe, best: &mut Best) -> bool {
        let placement = &self.placement;
        let fits = placement.shortfall(self.terms.rooms).is_none();
        if fits && best.0.as_ref().is_none_or(|(cost, _)| placement.cost < *cost) {
            best.0 = Some((placement.cost, *recipe));
        }
        fits
    }

    /// Tries the schedules that could be the cheapest with kernels of one kind.
    #[inline(never)]
    fn cheapest(&mut self, thrift: Thrift, best: &mut Best) -> Result<(), Error> {
        let (terms, rooms) = (self.terms, self.terms.rooms);
        self.schedule(&Recipe::layers(thrift, 0));
        let persistent: u64 = terms.resident(self.graph).iter().sum();
        let has_room = |&home: &usize| persistent <= rooms.get(home).free.into();
        let Some(home) = rooms.homes().find(has_room) else { return Ok(()) };

        let layers = Recipe::layers(thrift, home);
        for sharing in [Sharing::BusiestFirst, Sharing::SmallestFirst].into_iter().take(rooms.len())
        {
            let recipe = Recipe { sharing, ..layers };
            self.place(&recipe, terms)?;
            self.offer(&recipe, best);
        }
        if !self.graph.streams {
            return Ok(());
        }

        // The near memory is the cheapest one, then the two cheapest together, and so on.
        let room_of =
            |m: usize| u64::from(rooms.get(m).free) - if m == home { persistent } else { 0 };
        let mut pool = Policy { near: 0, ..Policy::within(0, terms.prices(home)) };
        let mut memories = rooms.for_activations().peekable();
        while let Some(memory) = memories.next() {
            pool.near |= 1 << memory;
            pool.budget += room_of(memory);
            pool.near_price = rooms.price(memory);
            pool.far_price = rooms.price(memories.peek().copied().unwrap_or(memory));
            let mut near_values = usize::MAX;
            for eighths in THRESHOLDS.into_iter().filter(|_| memories.peek().is_some()) {
                let threshold = (pool.budget * eighths / 8).min(i32::MAX as u64) as u32;
                let values =
                    self.graph.values.iter().filter(|v| v.is_placed() && v.bytes <= threshold);
                if core::mem::replace(&mut near_values, values.count()) != near_values {
                    let policy = Policy { threshold, ..pool };
                    self.try_policy(&mut Recipe { policy: Some(policy), ..layers }, best)?;
                }
            }
            if memories.peek().is_none() {
                self.try_policy(&mut Recipe { policy: Some(pool), ..layers }, best)?;
            }
        }
        Ok(())
    }

    /// No threshold suits a whole graph. This tries the busiest far tensors of the best recipe in
    /// the near memory, one at a time, and keeps each that makes it cheaper.
    #[inline(never)]
    fn promote(&mut self, best: &mut Best) -> Result<(), Error> {
        let mut tried = [NONE; PROMOTIONS];
        for turn in 0..PROMOTIONS {
            let Some((_, recipe @ Recipe { policy: Some(policy), .. })) = &best.0 else { break };
            if !policy.has_far_memory() || !self.follow(recipe, self.terms)? {
                break;
            }
            let Some(id) = self.busiest_far(policy, &tried) else { break };
            let mut recipe = *recipe;
            tried[turn] = id;
            recipe.policy.iter_mut().for_each(|policy| policy.promoted[turn] = id);
            self.try_policy(&mut recipe, best)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn busiest_far(&self, policy: &Policy, tried: &[u16]) -> Option<u16> {
        let is_far = |value: &Value| {
            value.region.as_memory().is_some_and(|memory| policy.near >> memory & 1 == 0)
        };
        let could_be_near =
            |value: &Value| u64::from(value.bytes) <= policy.budget && value.pin.memory().is_none();
        let values = (0..).zip(self.graph.values.iter()).filter(|(id, _)| !tried.contains(id));
        values
            .filter(|(_, value)| value.is_placed() && is_far(value) && could_be_near(value))
            .max_by_key(|(_, value)| u64::from(value.bytes) * (1 + u64::from(value.readers)))
            .map(|(id, _)| id)
    }

    /// Tries a policy, with less room each time that its schedule does not pack as promised.
    fn try_policy(&mut self, recipe: &mut Recipe, best: &mut Best) -> Result<(), Error> {
        let terms = self.terms;
        for attempt in 0..TRIES {
            let Some(policy) = &mut recipe.policy else { break };
            policy.comfortable = policy.budget;
            let budget = policy.budget;
            if !self.follow(recipe, terms)? {
                break;
            }
            let (fits, placement) = (self.offer(recipe, best), &self.placement);
            if fits && placement.displaced == 0 {
                break;
            }
            let missing = placement.shortfall(terms.rooms).map_or(0, |(_, missing)| missing);
            let step = missing.min(budget / 8).max(budget >> (6 - attempt));
            recipe.policy.iter_mut().for_each(|policy| policy.budget -= step);
        }
        Ok(())
    }
}
