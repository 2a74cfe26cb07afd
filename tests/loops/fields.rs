//! Loops over the fields of a struct, which an optimized build copies or takes as parameters.

#[derive(Debug, Default)]
struct Grid {
    width: usize,
    gain: f64,
    total: i64,
    range: (f64, f64),
    cells: Vec<f64>,
    next: Vec<f64>,
    counts: Vec<u32>,
    label: String,
}

impl Grid {
    fn of(d: &crate::harness::Data) -> Self {
        let (cells, next, counts) = (d.x.clone(), vec![0.0; 2 * d.n], vec![0; 256]);
        Self { width: d.n.isqrt(), gain: 0.3, cells, next, counts, ..Self::default() }
    }
}

cases! {
    exact fn a_stencil_beside_a_field_that_is_on_loan(d) -> (Vec<f64>, usize) {
        let grid: &mut Grid = &mut Grid::of(d);
        let label = &grid.label;
        for y in 1..grid.width.saturating_sub(1) {
            for x in 1..grid.width - 1 {
                let i = y * grid.width + x;
                grid.next[i] = grid.gain * (grid.cells[i - 1] + grid.cells[i + grid.width]);
            }
        }
        (grid.next.clone(), label.len())
    }

    exact fn fields_that_are_scanned_scattered_and_stored(d) -> Grid {
        let mut grid = Grid::of(d);
        'items: for (i, &byte) in d.bytes.iter().enumerate() {
            if byte < 9 {
                continue 'items;
            }
            grid.total += d.ints[i];
            grid.counts[usize::from(byte)] += 1;
            grid.next[grid.width + i] = grid.total as f64 * grid.gain;
        }
        grid
    }

    exact fn places_that_get_their_first_values_in_the_loop(d) -> Grid {
        let mut grid = Grid::of(d);
        let (mut low, mut high);
        for i in 0..d.n {
            (low, high) = (grid.cells[i] - grid.gain, grid.cells[i] + grid.gain);
            grid.next[i] = low * high;
            grid.range.1 = high;
        }
        grid
    }

    exact fn a_vector_that_is_filled_from_a_field(d) -> Vec<f64> {
        let (grid, mut slopes) = (Grid::of(d), vec![0.0; d.n]);
        for i in 1..slopes.len() {
            slopes[i] = grid.gain * (grid.cells[i] - grid.cells[i - 1]);
        }
        slopes
    }

    exact fn fields_of_the_items(d) -> Vec<Grid> {
        let (like, mut grids) = (Grid::of(d), Vec::from_iter((0..d.n.min(300)).map(|_| Grid::default())));
        for (i, grid) in grids.iter_mut().enumerate() {
            grid.gain += like.cells[i] * like.gain;
        }
        grids
    }
}
