//! The hand-written passes against Burn's autodiff.

use std::borrow::Cow;
use std::sync::Arc;

use burn::tensor::activation::log_softmax;
use burn::tensor::{Device, Tensor, TensorData};
use fastrand::Rng;
use supertml_score::{Objective, Truth};
use supertml_table::{Frame, MISSING, Values};
use supertml_trees::Importance;

use super::Member;
use crate::embedding::{Embedding, GATES, WIDTH};
use crate::looks::Looks;
use crate::marked::Marked;
use crate::model::Link;
use crate::recipe::Recipe;
use crate::steps::Steps;
use crate::{Codebook, MarkKinds, Trunk};

const ROWS: usize = 300;
const BATCH: usize = 30;

/// Columns with more marks than a batch has rows and with fewer, with offsets and without.
fn frame(rng: &mut Rng) -> Frame {
    let mut categories = |count: u32| Values::Categories {
        codes: (0..ROWS).map(|row| if row % 9 == 0 { MISSING } else { rng.u32(..count) }).collect(),
        names: Arc::new((0..count).map(|code| format!("kind {code}")).collect()),
    };
    let mut columns = vec![categories(3), categories(20), categories(50)];
    for values in [7, 90] {
        columns.push(Values::Numbers(
            (0..ROWS).map(|row| if row % 7 == 0 { f64::NAN } else { rng.u32(..values).into() }).collect(),
        ));
    }
    for words in [5, 60] {
        let mut text = |row| (0..row % 4).map(|_| format!("w{} ", rng.u32(..words))).collect::<String>().into();
        columns.push(Values::Text((0..ROWS).map(|row| (row % 11 > 0).then(|| text(row))).collect()));
    }
    Frame { rows: ROWS, columns }
}

fn matrix(values: &[f32], columns: usize) -> Tensor<2> {
    Tensor::from_data(TensorData::new(values.to_vec(), [values.len() / columns, columns]), &Device::flex().autodiff())
}

fn assert_close(what: &str, ours: &[f32], theirs: Tensor<2>) {
    let theirs: Vec<f32> = theirs.into_data().try_into_vec().unwrap();
    let largest = theirs.iter().fold(0.0_f32, |largest, value| largest.max(value.abs()));
    assert!(largest > 0.0 && ours.len() == theirs.len(), "{what}");
    assert!(ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() <= 1e-4 * largest), "{what}");
}

/// One column's embeddings of the batch, straight from the definition.
fn embed(looks: &Looks, marked: &Marked, column: usize, weights: Tensor<2>, gates: Tensor<2>) -> Tensor<2> {
    let mut counts = vec![0.0; looks.marks];
    marked.count(column, 0..ROWS, &mut counts);
    let width = weights.dims()[0];
    let mut inputs = vec![0.0; BATCH * width];
    for (row, inputs) in inputs.chunks_mut(width).enumerate() {
        let (marks, share) = marked.cell(row, column);
        for mark in marks.iter().map(|&mark| usize::from(mark)) {
            let trust = counts[mark] / (counts[mark] + looks.doubt);
            for (at, value) in looks.whole(mark).iter().enumerate() {
                inputs[at] += share * value * if at < looks.gauge_rank { 1.0 } else { trust };
            }
            if looks.offsets && mark >= looks.first_written {
                inputs[looks.rank() + mark - looks.first_written] += share * trust;
            }
        }
    }
    let gate = |at: usize| {
        [looks.step_rank, looks.gauge_rank.min(looks.step_rank + 2), looks.gauge_rank, looks.rank()]
            .iter()
            .position(|&end| at < end)
    };
    let picks: Vec<f32> = (0..width * GATES).map(|at| f32::from(gate(at / GATES) == Some(at % GATES))).collect();
    let ungated: Vec<f32> = (0..width).map(|at| f32::from(gate(at).is_none())).collect();
    matrix(&inputs, width).matmul(weights * (matrix(&picks, GATES).matmul(gates) + matrix(&ungated, 1)))
}

#[test]
fn outputs_and_gradients_match_burns() {
    let mut rng = Rng::with_seed(0);
    let frame = frame(&mut rng);
    let codes: Vec<u32> = (0..ROWS).map(|_| rng.u32(..3)).collect();
    let truth = Truth::Classes { codes: codes.clone(), classes: 3 };
    let row_weights: Vec<f64> = (0..ROWS).map(|row| [0.5, 1.5][row % 2]).collect();
    let objective = Objective::new(&truth, Some(&row_weights));
    let recipe = Recipe { dropout: 0.0, hidden: vec![24, 17], batch: BATCH, ..Recipe::for_rows(ROWS) };
    let codebook = Codebook::learn(&frame, MarkKinds::Both);
    let marked = Marked::new(&codebook, &frame, 0..ROWS);
    let mut looks = Looks::of_table(&codebook, &marked, &Trunk::random(), &recipe);
    let steps = Steps::of_columns(
        &codebook,
        &vec![Importance { gain: 2.0, cuts: vec![(20.0, 1.0), (60.0, 1.0)] }; looks.len()],
    );
    looks[4] = looks[4].with_steps(&codebook.columns[4], &steps[4], &Trunk::random()).into_owned();
    assert_eq!(looks[4].step_rank, 2);
    let columns: Vec<(usize, f32)> = (0..looks.len()).map(|column| (column, 0.5 + rng.f32())).collect();
    let (embedding, rows) = (
        Embedding::new(columns.iter().map(|&(at, emphasis)| (at, Cow::Borrowed(&looks[at]), emphasis))),
        Vec::from_iter(0..ROWS as u32),
    );
    let mut member = Member::new((&marked, &objective, &recipe), embedding, Link::Identity, rows.clone(), rng.fork());
    member.parameters.projections.iter_mut().for_each(|value| *value += rng.f32() - 0.5);
    member.average = member.parameters.clone();
    member.find_slopes(0..BATCH);

    let [projections, gates, weights, biases] = member.parameters.groups();
    let leaves =
        [matrix(projections, WIDTH), matrix(gates, 1), matrix(weights, 1), matrix(biases, 1)].map(Tensor::require_grad);
    let mut used = [0; 4];
    let mut next = |group: usize, count: usize| {
        used[group] += count;
        leaves[group].clone().narrow(0, used[group] - count, count)
    };
    let embeddings = looks.iter().zip(&columns).map(|(looks, &(column, emphasis))| {
        let vectors = looks.rank() + if looks.offsets { looks.marks - looks.first_written } else { 0 };
        embed(looks, &marked, column, next(0, vectors), next(1, GATES)) * emphasis
    });
    let mut x = Tensor::cat(embeddings.collect(), 1);
    for (index, layer) in member.head.layers().enumerate() {
        let weights = next(2, layer.inputs * layer.outputs).reshape([layer.inputs, layer.outputs]);
        x = x.matmul(weights) + next(3, layer.outputs).transpose();
        if index < recipe.hidden.len() {
            x = x.clone() * (x.clone() / (x.square() + 0.1).sqrt() + 1.0) / 2.0;
        }
    }
    assert_close("outputs from the look-up tables", &member.tabled().outputs(&marked, &rows[..BATCH]), x.clone());

    let wanted: Vec<f32> =
        (0..BATCH * 3).map(|at| f32::from(codes[at / 3] as usize == at % 3) * row_weights[at / 3] as f32).collect();
    let mut gradients = ((log_softmax(x, 1) * matrix(&wanted, 3)).sum() / -(BATCH as f32)).backward();
    for ((name, ours), leaf) in
        ["projections", "gates", "weights", "biases"].iter().zip(member.slopes.groups()).zip(&leaves)
    {
        assert_close(name, ours, leaf.grad_remove(&mut gradients).unwrap());
    }
}
