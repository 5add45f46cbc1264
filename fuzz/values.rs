//! A mutator for JSON. Most changes to bytes end at the parser, so these change one value and keep the syntax.

use serde_json::{Value, json};

/// Changes `data[..size]` in place, and returns its new size. One change in four is libFuzzer's own, on bytes.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if random.u8(..4) > 0
        && let Ok(mut document) = serde_json::from_slice::<Value>(&data[..size])
    {
        let mut places = Vec::new();
        pointers(&document, String::new(), &mut places);
        let [place, other] = [(); 2].map(|()| &places[random.usize(..places.len())]);
        let other = document.pointer(other).unwrap().clone();
        change(document.pointer_mut(place).unwrap(), other, &mut random);
        let text = document.to_string();
        if text.len() <= max_size {
            data[..text.len()].copy_from_slice(text.as_bytes());
            return text.len();
        }
    }
    libfuzzer_sys::fuzzer_mutate(data, size, max_size)
}

fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        pointers(item, format!("{at}/{index}"), found);
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        pointers(field, format!("{at}/{}", key.replace('~', "~0").replace('/', "~1")), found);
    }
    found.push(at);
}

fn change(value: &mut Value, other: Value, random: &mut fastrand::Rng) {
    const NUMBERS: [i64; 8] = [i64::MIN, i32::MIN as i64, -1, 0, 2, 100_000, i32::MAX as i64, i64::MAX];
    const TEXTS: [&str; 9] = [
        "",
        "0",
        "-1",
        "1n",
        "9223372036854775807",
        "8Ei",
        "é\u{1b}\n",
        "0001-01-01T00:00:00Z",
        "9999-12-30T00:00:00Z",
    ];
    match (random.u8(..8), value) {
        (0, value) => *value = other,
        (1, value) => *value = random.choice([json!(null), json!([]), json!({}), json!(0.5), json!("a")]).unwrap(),
        (_, Value::Bool(flag)) => *flag = !*flag,
        (_, Value::Array(items)) if !items.is_empty() => items.push(items[random.usize(..items.len())].clone()),
        (_, Value::Object(fields)) => fields.extend(other.as_object().cloned().unwrap_or_default()),
        (2..5, Value::String(text)) => *text = random.choice(TEXTS).unwrap().to_owned(),
        (_, Value::String(text)) => {
            let mut bytes = [text.as_bytes(), &[0; 32]].concat();
            let room = bytes.len();
            let size = libfuzzer_sys::fuzzer_mutate(&mut bytes, text.len(), room);
            *text = String::from_utf8_lossy(&bytes[..size]).into_owned();
        }
        (_, value) => *value = json!(random.choice(NUMBERS)),
    }
}
