//! Bools that depend on themselves.

cases! {
    exact fn quotes_and_escapes(d) -> (usize, bool, bool, String) {
        let (mut quoted, mut escaped, mut commas, mut inside) = (false, false, 0, String::new());
        for &key in &d.keys {
            let c = ['a', ',', '"', '\\', 'b'][key % 5];
            if escaped {
                escaped = false;
                continue;
            }
            match c {
                '\\' => escaped = true,
                '"' => quoted = !quoted,
                ',' if !quoted => commas += 1,
                _ if quoted && c.is_alphabetic() => inside.push(c),
                _ => {}
            }
        }
        (commas, quoted, escaped, inside)
    }

    exact fn three_bools_and_a_previous_value(d) -> ([bool; 3], u32) {
        let (mut a, mut b, mut c, mut previous, mut count) = (true, false, false, 0, 0);
        for &v in &d.ints {
            (a, b, c) = (b != (v > previous), c ^ (a && v % 2 == 0), a);
            previous = v;
            count += u32::from(a && c);
        }
        ([a, b, c], count)
    }

    exact fn hysteresis_up_to_an_exit(d) -> (Vec<bool>, u32) {
        let (mut on, mut states, mut parity, mut switches) = (false, vec![false; d.n], false, 0);
        for i in 0..d.n {
            let was = on;
            on = if on { d.x[i] > -0.9 } else { d.x[i] > 0.9 };
            parity = parity != on;
            if parity && i > d.n * 3 / 4 {
                break;
            }
            switches += u32::from(on != was);
            states[i] = parity;
        }
        (states, switches)
    }

    exact fn a_guessed_state_may_overflow(d) -> u32 {
        let (mut armed, mut count) = (false, 0);
        for i in 0..d.n {
            let digit = if i % 2 == 0 { 0 } else { b'0' + d.bytes[i] % 10 };
            if armed {
                armed = digit - b'0' > 20;
                count += 1;
            } else {
                armed = i % 2 == 0;
            }
        }
        count
    }
}
