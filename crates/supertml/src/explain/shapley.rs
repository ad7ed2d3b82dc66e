//! Shapley values: which coalitions of players to try, and how their worth is shared out.

use std::sync::Arc;

use fastrand::Rng;

/// The first `size` players of an order.
pub(super) struct Coalition {
    /// Each player's place in the order.
    places: Arc<[usize]>,
    size: usize,
}

impl Coalition {
    pub fn has(&self, player: usize) -> bool {
        self.places[player] < self.size
    }
}

/// A player who joins a coalition, and the weight of the change that this makes.
struct Step {
    player: usize,
    before: usize,
    after: usize,
    weight: f64,
}

/// The same for every row, so that a row's explanation does not depend on the others.
pub(super) struct Plan {
    /// The first is empty. That of all players would come after the last, but its worth is known.
    pub coalitions: Vec<Coalition>,
    steps: Vec<Step>,
    players: usize,
}

impl Plan {
    /// Every coalition, which gives the exact values.
    pub fn exact(players: usize) -> Self {
        let all = (1usize << players) - 1;
        let coalition = |set: usize| Coalition { places: (0..players).map(|at| (!set >> at) & 1).collect(), size: 1 };
        let steps = (0..all).flat_map(|before| {
            // The share of all orders in which a given player comes just after this coalition.
            let size = before.count_ones() as usize;
            let weight =
                (0..size).fold(1.0 / players as f64, |share, at| share * (at + 1) as f64 / (players - 1 - at) as f64);
            let others = (0..players).filter(move |player| (before >> player) & 1 == 0);
            others.map(move |player| Step { player, before, after: before | (1 << player), weight })
        });
        Self { coalitions: (0..all).map(coalition).collect(), steps: steps.collect(), players }
    }

    /// Lets the players join in `pairs` orders and in their reverses. One pair is exact already unless three or more
    /// players interact.
    pub fn sampled(players: usize, pairs: usize, rng: &mut Rng) -> Self {
        // A Latin hypercube: over the orders, each player comes early, late and in between equally often.
        let times = (0..players).map(|_| {
            let early: Vec<f64> = (0..pairs).map(|pair| (pair as f64 + rng.f64()) / (2 * pairs) as f64).collect();
            let mut times: Vec<f64> =
                early.into_iter().map(|time| if rng.bool() { time } else { 1.0 - time }).collect();
            rng.shuffle(&mut times);
            times
        });
        let times: Vec<Vec<f64>> = times.collect();
        let nobody = Coalition { places: vec![0; players].into(), size: 0 };
        let mut plan = Self { coalitions: vec![nobody], steps: Vec::new(), players };
        for pair in 0..pairs {
            let mut order: Vec<usize> = (0..players).collect();
            let times: Vec<f64> = times.iter().map(|own| own[pair]).collect();
            order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
            plan.walk(&order, 2 * pairs);
            order.reverse();
            plan.walk(&order, 2 * pairs);
        }
        plan
    }

    /// Adds one of `orders` orders.
    fn walk(&mut self, order: &[usize], orders: usize) {
        let mut places = vec![0; self.players];
        order.iter().enumerate().for_each(|(place, &player)| places[player] = place);
        let (places, all): (Arc<[usize]>, _) = (places.into(), 1 + orders * (self.players - 1));
        let mut before = 0;
        for (size, &player) in (1..).zip(order) {
            let after = if size == self.players { all } else { self.coalitions.len() };
            self.coalitions.extend((after != all).then(|| Coalition { places: places.clone(), size }));
            self.steps.push(Step { player, before, after, weight: 1.0 / orders as f64 });
            before = after;
        }
    }

    /// From each coalition's worth, and that of all players, to shares that add up to `whole - worths[0]`.
    pub fn shares(&self, worths: &[f64], whole: f64) -> Vec<f64> {
        let mut shares = vec![0.0; self.players];
        for &Step { player, before, after, weight } in &self.steps {
            shares[player] += weight * (worths.get(after).unwrap_or(&whole) - worths[before]);
        }
        shares
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A game that pays each prize to any coalition with all of the prize's players. Their Shapley values are equal
    /// parts of it, and every game is a sum of such prizes.
    fn check(plan: &Plan, largest_group: usize, rng: &mut Rng) {
        let players = plan.players;
        let prizes: Vec<(Vec<usize>, f64)> = (0..20)
            .map(|prize| (rng.choose_multiple(0..players, 1 + prize % largest_group), rng.f64() - 0.5))
            .collect();
        let worth = |has: &dyn Fn(usize) -> bool| {
            let won = prizes.iter().filter(|(group, _)| group.iter().all(|&player| has(player)));
            3.0 + won.map(|(_, prize)| prize).sum::<f64>()
        };
        let worths: Vec<f64> = plan.coalitions.iter().map(|coalition| worth(&|player| coalition.has(player))).collect();
        for (player, share) in plan.shares(&worths, worth(&|_| true)).into_iter().enumerate() {
            let own = prizes.iter().filter(|(group, _)| group.contains(&player));
            let expected: f64 = own.map(|(group, prize)| prize / group.len() as f64).sum();
            assert!((share - expected).abs() < 1e-12, "player {player} of {players}: {share}, not {expected}");
        }
    }

    #[test]
    fn every_coalition_gives_the_exact_values() {
        (1..=8).for_each(|players| check(&Plan::exact(players), players, &mut Rng::with_seed(0)));
    }

    #[test]
    fn sampled_orders_are_exact_where_only_pairs_interact() {
        let mut rng = Rng::with_seed(0);
        for (players, pairs) in [(1, 1), (2, 3), (5, 1), (14, 4), (300, 2)] {
            check(&Plan::sampled(players, pairs, &mut rng), 2, &mut rng);
        }
    }
}
