//! Volumes whose files come from the API: ConfigMaps, Secrets, the downward API, and projections of them.

use std::ops::RangeInclusive;

use crate::document::Field;
use crate::rules::Check;
use crate::rules::container::env;
use crate::rules::pod::POD_FEATURE_GATE;
use crate::text::format::PROJECTED_PATH;

const POD_FIELDS: [&str; 5] =
    ["metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations"];
const TOKEN_LIFETIMES: RangeInclusive<i64> = 600..=1 << 32;

fn mode(check: Check<'_>, field: Field<'_>) {
    if let Some(mode) = field.int().filter(|mode| !(0..=0o777).contains(mode)) {
        check.fail(
            field,
            format_args!("is {mode}, which is not a valid file mode"),
            "write it in octal with a leading zero, such as 0644",
        );
    }
}

fn file(check: Check<'_>, item: Field<'_>) {
    check.named(item.get("path"), &PROJECTED_PATH);
    mode(check, item.get("mode"));
}

pub(super) fn keyed(check: Check<'_>, source: Field<'_>, name_field: &'static str) {
    check.required(source.get(name_field));
    mode(check, source.get("defaultMode"));
    for item in source.get("items").items() {
        check.required(item.get("key"));
        file(check, item);
    }
}

pub(super) fn downward(check: Check<'_>, source: Field<'_>) {
    mode(check, source.get("defaultMode"));
    for item in source.get("items").items() {
        file(check, item);
        check.one_choice(item, &["fieldRef", "resourceFieldRef"], &["path", "mode"]);
        if let Some(reference) = item.get("fieldRef").present() {
            env::field_ref(check, reference, &POD_FIELDS);
        }
        if let Some(reference) = item.get("resourceFieldRef").present() {
            check.required(reference.get("containerName"));
            env::resource_field_ref(check, reference);
        }
    }
}

pub(super) fn projected(check: Check<'_>, volume: Field<'_>) {
    const KINDS: [&str; 4] = ["configMap", "secret", "downwardAPI", "serviceAccountToken"];
    mode(check, volume.get("defaultMode"));
    let sources = volume.get("sources");
    let known = sources.items().flat_map(Field::fields).filter(|source| KINDS.contains(&source.key()));
    check.unique(known.flat_map(|source| source.get("items").each("path")));
    for entry in sources.items() {
        if entry.fields().any(|source| KINDS.contains(&source.key())) {
            check.one_choice(entry, &KINDS, &[]);
        }
        for source in entry.fields() {
            match source.key() {
                "configMap" | "secret" => keyed(check, source, "name"),
                "downwardAPI" => downward(check, source),
                "serviceAccountToken" => {
                    check.named(source.get("path"), &PROJECTED_PATH);
                    check.range(source.get("expirationSeconds"), TOKEN_LIFETIMES);
                }
                "clusterTrustBundle" | "podCertificate" => {
                    let gated = check.under(&POD_FEATURE_GATE).before(37);
                    gated.fail(source, "is dropped unless its feature gate is on", "turn it on, or use another source");
                }
                _ => {}
            }
        }
    }
}
