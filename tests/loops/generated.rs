//! Faults that the differential tester found, as it shrank them.

cases! {
    exact fn an_exit_follows_a_selection_whose_payload_is_the_counter(d) -> (Vec<(i64, usize)>, Vec<i64>) {
        let (mut best, mut items) = (vec![(-7, 0); 50], d.ints.clone());
        for (i, item) in items.iter_mut().enumerate() {
            *item /= 2;
            let (k, key) = (d.keys[i], d.ints[i]);
            if key >= best[k].0 {
                best[k].0 = key;
                best[k].1 = i;
            }
            if i == d.n * 3 / 4 {
                break;
            }
        }
        (best, items)
    }

    exact fn an_item_of_unknown_type_is_an_operand_of_several_classes(d) -> (u32, u32, i64, i64) {
        let (mut a, mut b, mut most, mut held) = (1u32, 0u32, 0, 100);
        let ints = d.ints.as_slice();
        for (&k, &v) in d.keys.iter().zip(ints) {
            (a, b) = (b.wrapping_add(k as u32), a.wrapping_sub(b));
            most = std::cmp::max(most, v);
            held = i64::min(held, d.ints[k % d.n] + k as i64).max(v >> 1);
        }
        (a, b, most, held)
    }
}
