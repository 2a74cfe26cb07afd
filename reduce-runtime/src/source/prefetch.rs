//! Asks for items before they are needed. Nothing here changes a result.

const LINE: usize = 64;
/// CPUs fetch lines in pairs.
const PAIR: usize = 2 * LINE;
const PAGE: usize = 4096;
const PAIRS: usize = PAGE / PAIR;

/// For each pair of lines in a page, how many bytes further on a loop that has come there asks for a pair.
type Leads = [u16; PAIRS];

/// Leads that read from this many pages at once.
///
/// An Intel CPU follows a stream only within a page, so a loop that reads one page at a time keeps few loads from
/// memory under way. Here the next page is asked for its last part, the one after it for the part before that, and so
/// on. Each page is thus read once, from front to back, while the loop goes through the `pages` before it.
const fn staggered(pages: usize) -> Leads {
    let (mut leads, mut pair) = ([0; PAIRS], 0);
    while pair < PAIRS {
        let (part, within) = (pair % pages, pair / pages);
        leads[pair] = (((pages - part) * PAIRS + part * (PAIRS / pages) + within - pair) * PAIR) as u16;
        pair += 1;
    }
    leads
}

/// What to ask for, given where a loop is.
#[derive(Clone, Copy)]
pub struct Lead {
    leads: &'static Leads,
    is_backwards: bool,
}

impl Lead {
    /// The items themselves.
    pub const NONE: Self = Self::of(&[0; PAIRS]);
    /// For items that are likely to be in a cache.
    pub const NEAR: Self = Self::of(&[2048; PAIRS]);
    /// For those that are not.
    pub const FAR: Self = Self::of(&staggered(4));

    const fn of(leads: &'static Leads) -> Self {
        Self { leads, is_backwards: false }
    }

    #[inline(always)]
    pub fn reversed_if(self, is_reversed: bool) -> Self {
        Self { is_backwards: self.is_backwards != is_reversed, ..self }
    }

    /// What to ask for, `line` lines on from `first`.
    #[inline(always)]
    fn target(self, first: *const i8, line: usize) -> *const i8 {
        let on = |from: *const i8, bytes: usize| {
            if self.is_backwards { from.wrapping_sub(bytes) } else { from.wrapping_add(bytes) }
        };
        let pair = on(first, line / 2 * PAIR);
        let place = if self.is_backwards { !pair.addr() } else { pair.addr() } / PAIR % PAIRS;
        on(on(pair, usize::from(self.leads[place])), line % 2 * LINE)
    }

    /// Asks for as much as the `N` values from `first` on, unless there are several, so large that a body may use
    /// little of them.
    #[inline(always)]
    pub fn prefetch<T, const N: usize>(self, first: *const T) {
        let lines = match N {
            1 => 1,
            _ if size_of::<T>() <= 16 => (N * size_of::<T>()).div_ceil(LINE),
            _ => 0,
        };
        for line in 0..lines {
            hint(self.target(first.cast(), line));
        }
    }
}

#[inline(always)]
fn hint(_line: *const i8) {
    // SAFETY: every such CPU has SSE, and a prefetch is only a hint, at any address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_line);
    }
}

#[cfg(test)]
mod tests {
    use super::{LINE, Lead, PAGE};

    #[test]
    fn a_loop_asks_for_each_line_once_and_before_it_gets_there() {
        let lines = 20 * PAGE / LINE;
        for lead in [Lead::NEAR, Lead::FAR] {
            for (is_backwards, step) in [(false, LINE as isize), (true, -(LINE as isize))] {
                for (start, in_round) in [(100 * PAGE, 2), (100 * PAGE + 16, 4), (100 * PAGE + 200, 2)] {
                    let mut asked = vec![0; 2 * lines];
                    for line in 0..lines {
                        let first = start.wrapping_add_signed((line - line % in_round) as isize * step);
                        let target =
                            lead.reversed_if(is_backwards).target(std::ptr::without_provenance(first), line % in_round);
                        let ahead = ((target.addr() as isize - start as isize) / step) as usize;
                        assert!(ahead > line);
                        asked[ahead] += 1;
                    }
                    assert!(asked[5 * PAGE / LINE..lines].iter().all(|&times| times == 1));
                }
            }
        }
    }
}
