//! Prints how near each dense kernel comes to this machine's limits, as rows of a Markdown table.

use std::hint::black_box;
use std::time::{Duration, Instant};

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use rarelogit_core::matrix::design::{Dense, Design};
use rarelogit_core::matrix::linalg::{Cholesky, dot};

const WIDTH: usize = 51;

/// The least seconds of a call, since other work on the machine can only add to them.
fn seconds<T>(mut call: impl FnMut() -> T) -> f64 {
    let (started, mut least) = (Instant::now(), f64::INFINITY);
    while started.elapsed() < Duration::from_secs(1) {
        let began = Instant::now();
        black_box(call());
        least = least.min(began.elapsed().as_secs_f64());
    }
    least
}

fn flops_per_second() -> f64 {
    const ORDER: usize = 768;
    let (factor, mut out) = (Mat::full(ORDER, ORDER, 0.5), Mat::zeros(ORDER, ORDER));
    let multiply = || matmul(out.as_mut(), Accum::Replace, &factor, &factor, 1.0, Par::Seq);
    2.0 * ORDER.pow(3) as f64 / seconds(multiply)
}

/// One cell per kernel. Its limit is the longer of reading the design once and doing the arithmetic.
fn cells(rows: usize, flops_per_second: f64) -> [String; 4] {
    let fill = |column: usize, values: &mut [f64]| {
        for (row, value) in values.iter_mut().enumerate() {
            *value = (row as f64 * (column + 1) as f64).sin();
        }
    };
    let design = Design::Dense(Dense::from_columns(rows, WIDTH, fill));
    let (columns, weights) = (design.all_columns(), vec![0.25; design.rows()]);
    let factor = Cholesky::new(&design.gram(&columns, &weights));
    let stream = vec![0.5; rows * WIDTH];
    let (first, second) = stream.split_at(stream.len() / 2);
    let reading = seconds(|| dot(first, second));
    let cell = |flops_per_value: usize, seconds: f64| {
        let flops = (flops_per_value * stream.len()) as f64;
        let share = reading.max(flops / flops_per_second) / seconds;
        let (gigaflops, gigabytes) = (flops / seconds / 1e9, 8e-9 * stream.len() as f64 / seconds);
        format!("{gigaflops:.0} GFLOP/s, {gigabytes:.0} GB/s: {:.0}%", 100.0 * share)
    };
    [
        cell(2, seconds(|| design.product(&[0.1; WIDTH]))),
        cell(2, seconds(|| design.cross(&columns, &weights))),
        cell(WIDTH + 2, seconds(|| design.gram(&columns, &weights))),
        cell(WIDTH + 3, seconds(|| design.quadratic_forms(&factor))),
    ]
}

fn main() {
    let limit = flops_per_second();
    let sizes = [2_000, 100_000, 1_000_000].map(|rows| cells(rows, limit));
    for (k, kernel) in ["`X b`", "`X' r`", "`X' W X`", "Leverages"].iter().enumerate() {
        println!("| {kernel} | {} |", sizes.each_ref().map(|cells| &cells[k][..]).join(" | "));
    }
    println!("\nA large matrix product reaches {:.0} GFLOP/s.", limit / 1e9);
}
