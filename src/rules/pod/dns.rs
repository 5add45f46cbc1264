//! Name resolution, and the pod's own names.

use crate::document::Field;
use crate::rules::Check;
use crate::text::format::{self, DNS_LABEL, Format, IP_ADDRESS, OBJECT_NAME, UNAMBIGUOUS_IP_ADDRESS};

rules! {
    /// The DNS policy, resolver settings, host names and host aliases must be valid.
    POD_DNS: "pod/dns", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "dnsPolicy: None",
        at: "dnsConfig",
        passes: "{dnsPolicy: None, dnsConfig: {nameservers: [192.0.2.1]}}",
    }
}

const SEARCH_DOMAIN: Format = Format {
    noun: "a search domain",
    advice: "use a lowercase DNS name",
    accepts: |text| {
        let is_part = |part: &str| {
            let inner = |b: u8| format::is_lowercase_or_digit(b) || b == b'-' || b == b'_';
            format::is_word(part.strip_prefix('_').unwrap_or(part), format::is_lowercase_or_digit, inner)
        };
        text.len() <= 253 && text.split('.').all(is_part)
    },
};

pub(super) fn check(check: Check<'_>, pod: Field<'_>, subdomain_is_replaced: bool) {
    let check = check.under(&POD_DNS);
    let (policy, config) = (pod.get("dnsPolicy"), pod.get("dnsConfig"));
    check.optional_one_of(policy, &["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]);
    if policy.text() == "None" && config.get("nameservers").is_empty() {
        check.fail(
            config.get("nameservers"),
            "needs a name server when dnsPolicy is None",
            "list one in dnsConfig.nameservers",
        );
    }
    resolver(check, config);

    check.optional(pod.get("hostname"), &DNS_LABEL);
    if !subdomain_is_replaced {
        check.optional(pod.get("subdomain"), &DNS_LABEL);
    }
    hostname_override(check.since(35), pod);

    for alias in pod.get("hostAliases").items() {
        if check.required(alias.get("ip")) {
            address(check, alias.get("ip"));
        }
        alias.get("hostnames").items().for_each(|name| check.format(name, &OBJECT_NAME));
    }
}

fn address(check: Check<'_>, field: Field<'_>) {
    if (IP_ADDRESS.accepts)(field.text()) {
        check.since(36).format(field, &UNAMBIGUOUS_IP_ADDRESS);
    } else {
        check.format(field, &IP_ADDRESS);
    }
}

fn resolver(check: Check<'_>, config: Field<'_>) {
    let (servers, searches) = (config.get("nameservers"), config.get("searches"));
    check.at_most(servers, 3);
    servers.items().for_each(|server| address(check, server));
    for name in config.get("options").each("name") {
        check.required(name);
    }

    check.at_most(searches, 32);
    if searches.items().map(|search| search.text().len() + 1).sum::<usize>() > 2049 {
        check.fail(searches, "is over 2048 characters in total", "remove some domains");
    }
    for search in searches.items() {
        let domain = search.text().strip_suffix('.').unwrap_or(search.text());
        if search.text() == "." || (SEARCH_DOMAIN.accepts)(domain) {
            check.before(33).text(search, domain, &OBJECT_NAME);
        } else {
            check.text(search, domain, &SEARCH_DOMAIN);
        }
    }
}

fn hostname_override(check: Check<'_>, pod: Field<'_>) {
    let Some(name) = pod.get("hostnameOverride").present() else { return };
    check.format(name, &OBJECT_NAME);
    if name.text().len() > 64 {
        check.fail(name, "is too long for a host name", "use at most 64 characters");
    }
    if pod.get("hostNetwork").is_true() || pod.get("setHostnameAsFQDN").is_true() {
        check.forbidden(name, "with hostNetwork or setHostnameAsFQDN");
    }
}
