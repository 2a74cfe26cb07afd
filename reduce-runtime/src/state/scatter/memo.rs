//! Remembers the numbers of frequent keys, by a quicker hash than std's.
//!
//! std's hasher takes most of the time of a light loop. Keys that are made to collide here only go on to the table behind, which
//! is as hard to flood as the user's map. A key whose `Hash` may be a user's never gets here.

use crate::lean::refill;
use crate::tuning::{LARGEST_MEMO, MEMO_CREDIT, SLOTS_PER_KEY};
use foldhash::quality::FixedState;
use std::any::TypeId;
use std::hash::{BuildHasher, Hash};

/// Whether `key` is one of std's types that are `Copy`.
fn is_plain(key: TypeId) -> bool {
    macro_rules! keys {
        ($($t:ty),*) => { [$(TypeId::of::<$t>(), TypeId::of::<&$t>(), TypeId::of::<($t, $t)>()),*] };
    }
    keys!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, char, &str, &String, &[u8]).contains(&key)
}

pub struct Memo<K> {
    /// A power of two of them, by the low bits of the hash.
    slots: Vec<Option<(K, u32)>>,
    /// A hit earns one, and a miss costs two. At zero the memo is given up, and it is never more unless the keys are plain.
    credit: usize,
}

impl<K: Hash + Eq> Memo<K> {
    /// A memo that does nothing, unless the table behind it `is_slow`.
    pub fn new(is_slow: bool) -> Self {
        Self { slots: Vec::new(), credit: if is_slow && is_plain(typeid::of::<K>()) { MEMO_CREDIT } else { 0 } }
    }

    /// The number of `key`, among so many `keys`. It comes from `look_up` unless it is remembered.
    #[inline(always)]
    pub fn number(&mut self, key: K, keys: usize, look_up: impl FnOnce(K) -> usize) -> usize {
        let mut missed = None;
        if const { !std::mem::needs_drop::<K>() } && self.credit > 0 {
            let hash = FixedState::default().hash_one(&key) as usize;
            if let Some(Some((known, number))) = self.slots.get(hash & self.slots.len().wrapping_sub(1))
                && *known == key
            {
                self.credit = (self.credit + 1).min(MEMO_CREDIT);
                return *number as usize;
            }
            // SAFETY: there is credit, so the key is `Copy`.
            missed = Some((hash, unsafe { std::ptr::read(&key) }));
        }
        let number = look_up(key);
        if let Some((hash, key)) = missed {
            self.note(hash, key, number, keys);
        }
        number
    }

    /// Remembers the `number` of a key that was missed. The memo starts afresh if it is too small for so many `keys`.
    #[inline(never)]
    fn note(&mut self, hash: usize, key: K, number: usize, keys: usize) {
        let Ok(number) = u32::try_from(number) else { return self.credit = 0 };
        if self.slots.len() < (SLOTS_PER_KEY * (keys + 1)).min(LARGEST_MEMO) {
            let len = (4 * self.slots.len()).clamp(256, LARGEST_MEMO);
            self.slots.clear();
            refill(&mut self.slots, len, || None);
        }
        let slot = hash & (self.slots.len() - 1);
        (self.slots[slot], self.credit) = (Some((key, number)), self.credit.saturating_sub(2));
    }
}
