use std::collections::VecDeque;

#[derive(Debug, Default)]
struct Report {
    lines: Vec<usize>,
    text: String,
}

cases! {
    exact fn in_order(d) -> (Report, Vec<i64>, VecDeque<u8>, String) {
        let (mut report, mut all, mut queue, mut joined) = (Report::default(), vec![5], VecDeque::new(), String::new());
        for (i, &v) in d.ints.iter().enumerate() {
            all.push(v * 2);
            if v > 90 {
                report.lines.extend([i, i + 1]);
                report.text.push_str(&v.to_string());
                report.text.push(';');
                queue.push_back(d.bytes[i]);
                joined += "ab";
            }
        }
        (report, all, queue, joined)
    }

    exact fn through_a_reference_up_to_an_exit(d) -> Vec<i64> {
        let (values, mut all, mut sum) = (d.x_with(2.0), Vec::new(), 0);
        let out = &mut all;
        for i in 0..d.n {
            if values[i] > 1.0 {
                break;
            }
            sum += d.ints[i];
            out.push(sum);
        }
        all
    }

    exact fn to_one_list_of_many(d) -> Vec<Vec<usize>> {
        let mut lists = vec![vec![]; 3];
        for list in 1..3 {
            for (i, &k) in d.keys.iter().enumerate() {
                if k == list {
                    lists[list].push(i);
                }
            }
        }
        lists
    }
}
