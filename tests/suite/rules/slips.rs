//! What Kubernetes accepts and nobody means. Each slip has a near twin that gets no word.

use serde_json::{Value, json};

use crate::rig::answer::{Answer, Offline, assert_says};
use crate::rig::objects::{POD, ephemeral_job, jobset, jobset_of, replicated_job};
use crate::rig::{path, read, with, yaml};

const UNIT: &str = "resources/unit";
const VARIABLE: &str = "container/unknown-variable";
const ANNOTATION: &str = "metadata/unknown-annotation";

fn create(object: &Value) -> Answer {
    Offline::on("1.34").create(object)
}

fn pod_with(container: Value) -> Value {
    json!({"containers": [with(&json!({"name": "main", "image": "busybox:1"}), container)]})
}

fn running(container: Value) -> Value {
    jobset_of(pod_with(container))
}

fn variables(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

fn annotated(object: &Value, key: &str, value: &str) -> Value {
    with(object, json!({"metadata": {"annotations": {key: value}}}))
}

#[track_caller]
fn assert_only_warning(object: &Value, rule: &str, field: &str, says: &str) {
    let answer = create(object);
    assert_says(answer.warned(rule, field), &[says]);
    assert_eq!(answer.warnings.len(), 1, "{answer:#?}");
}

/// Another webhook may set the variable, so it is a note.
#[track_caller]
fn assert_unset(object: &Value, field: &str) {
    Offline::on("1.34").assert_notes(object, None, VARIABLE, field);
}

/// A JobSet for each place that holds bytes, with the path of that place.
fn each_place_for(size: &Value) -> Vec<(Value, String)> {
    let memory = json!({"limits": {"memory": size}});
    let claim = |resources: Value| json!({"accessModes": ["ReadWriteOnce"], "resources": resources});
    let (asked, capped) = (
        claim(json!({"requests": {"storage": size}})),
        claim(json!({"requests": {"storage": "1Ki"}, "limits": {"storage": size}})),
    );
    let volume = |source: Value| json!({"volumes": [with(&json!({"name": "data"}), source)]});
    let in_a_pod = [
        (pod_with(json!({"resources": memory})), "containers[0].resources.limits[memory]"),
        (
            pod_with(json!({"resources": {"requests": {"ephemeral-storage": size}}})),
            "containers[0].resources.requests[ephemeral-storage]",
        ),
        (
            json!({"initContainers": [{"name": "init", "image": "i", "resources": memory}]}),
            "initContainers[0].resources.limits[memory]",
        ),
        (json!({"resources": memory}), "resources.limits[memory]"),
        (volume(json!({"emptyDir": {"sizeLimit": size}})), "volumes[0].emptyDir.sizeLimit"),
        (
            volume(json!({"ephemeral": {"volumeClaimTemplate": {"spec": capped}}})),
            "volumes[0].ephemeral.volumeClaimTemplate.spec.resources.limits[storage]",
        ),
    ];
    let mut places = Vec::from(in_a_pod.map(|(pod, field)| (jobset_of(pod), format!("{POD}.{field}"))));
    let mounting = running(json!({"volumeMounts": [{"name": "data", "mountPath": "/data"}]}));
    let policy = json!({"templates": [{"metadata": {"name": "data"}, "spec": asked}]});
    places.push((
        with(&mounting, json!({"spec": {"volumeClaimPolicies": [policy]}})),
        "spec.volumeClaimPolicies[0].templates[0].spec.resources.requests[storage]".to_owned(),
    ));
    places
}

#[test]
fn warns_of_too_few_bytes_wherever_they_are() {
    for (size, says) in [
        (json!("512m"), "512m is 0.512 bytes, because m means a thousandth; write 512Mi"),
        (json!("4000m"), "write 4000Mi"),
        (json!(16), "write 16Mi or 16Gi"),
        (json!("1.5"), "write 1.5Mi or 1.5Gi"),
    ] {
        each_place_for(&size).iter().for_each(|(object, field)| assert_only_warning(object, UNIT, field, says));
    }
    for size in [json!("512Mi"), json!("512M"), json!("64Ki"), json!("1288490188800m"), json!(268435456), json!("1e9")]
    {
        each_place_for(&size).iter().for_each(|(object, _)| create(object).silent());
    }
    create(&running(json!({"resources": {"requests": {"memory": 0}, "limits": {"example.com/gpu": 8}}}))).silent();
}

#[test]
fn the_denial_of_hugepages_in_thousandths_comes_with_the_fix() {
    let pages = |size: &str| create(&running(json!({"resources": {"limits": {"cpu": 1, "hugepages-2Mi": size}}})));
    let answer = pages("512m");
    answer.denied("resources/quantity", &format!("{POD}.containers[0].resources.limits[hugepages-2Mi]"));
    assert_says(&answer.warnings.concat(), &["limits[hugepages-2Mi]", "write 512Mi [resources/unit]"]);
    pages("512Mi").silent();
}

#[test]
fn warns_of_cpu_written_as_a_size() {
    let asking = |cpu: &str| running(json!({"resources": {"requests": {"cpu": cpu}}}));
    let field = format!("{POD}.containers[0].resources.requests[cpu]");
    for (cpu, fix) in [("500M", "write 500m"), ("500Mi", "write 500m"), ("2Gi", "write 2 "), ("1.5G", "write 1.5 ")] {
        assert_only_warning(&asking(cpu), UNIT, &field, fix);
    }
    for cpu in ["500m", "2", "1.5", "1k", "0Mi"] {
        create(&asking(cpu)).silent();
    }
}

#[test]
fn warns_of_a_variable_that_is_not_set() {
    let env = variables(&[("DATA_DIR", "/data"), ("NPROC", "8")]);
    let given = |word: &str| running(json!({"env": env, "args": [word]}));
    for (word, says) in [
        ("--master=$(JOBSET_CORDINATOR)", "did you mean $(JOBSET_COORDINATOR)?"),
        ("$(JOB_COMPLETON_INDEX)", "did you mean $(JOB_COMPLETION_INDEX)?"),
        ("ls $(DATA_DRI)", "did you mean $(DATA_DIR)?"),
        ("--data=$(data_dir)", "did you mean $(DATA_DIR)?"),
        ("$(JOBSET_COORDINATOR)", "set spec.coordinator"),
    ] {
        assert_only_warning(&given(word), VARIABLE, &format!("{POD}.containers[0].args[0]"), says);
    }
    assert_unset(&given("$$$(MASTER_ADDR)"), &format!("{POD}.containers[0].args[0]"));
    for word in [
        "$(DATA_DIR) $(JOBSET_NAME) $(JOBGATE_OWNER_UID) $(JOB_COMPLETION_INDEX)",
        "$$(MASTER_ADDR) $MASTER_ADDR ${MASTER_ADDR} $(MASTER_ADDR",
        "echo $(hostname) $(seq 1 3) $((RANK + 1)) $(data_dir) $(params.name) $()",
        "--nproc=$(nproc)",
        "$(REDIS_SERVICE_HOST):$(REDIS_SERVICE_PORT) $(TPU_WORKER_ID)",
    ] {
        create(&given(word)).silent();
    }
    let mut coordinated =
        with(&given("$(JOBSET_COORDINATOR)"), json!({"spec": {"coordinator": {"replicatedJob": "w"}}}));
    coordinated["spec"]["replicatedJobs"][0]["template"]["spec"]["completions"] = json!(1);
    create(&coordinated).silent();

    let init = jobset_of(json!({"initContainers": [{"name": "init", "image": "i", "command": ["ls", "$(DATA_DIR)"]}]}));
    assert_unset(&init, &format!("{POD}.initContainers[0].command[1]"));
}

#[test]
fn a_value_sees_only_what_is_set_before_it() {
    let setting = |pairs: &[(&str, &str)]| running(json!({"env": variables(pairs)}));
    let first = format!("{POD}.containers[0].env[0].value");
    let (url, port) = (("URL", "db:$(DB_PORT)"), ("DB_PORT", "5432"));
    assert_only_warning(&setting(&[url, port]), VARIABLE, &first, "move that entry above");
    create(&setting(&[port, url])).silent();
    assert_only_warning(&setting(&[("PATH", "$(PATH):/opt/bin")]), VARIABLE, &first, "the image's variables");

    let rank = ("RANK", "$(JOB_COMPLETION_INDEX)");
    assert_only_warning(&setting(&[rank]), VARIABLE, &first, "at the end of env");
    create(&setting(&[("JOB_COMPLETION_INDEX", "0"), rank])).silent();

    // A marker goes first, unless the container has its own.
    let run = ("RUN", "$(JOBSET_NAME)");
    create(&setting(&[run])).silent();
    assert_only_warning(&setting(&[run, ("JOBSET_NAME", "mine")]), VARIABLE, &first, "later in env");

    let secret = create(&setting(&[("PASSWORD", "a$(HUNTER2)"), ("HUNTERS", "1")]));
    assert!(!secret.warned(VARIABLE, &first).contains("HUNTER2"));
}

#[test]
fn what_else_may_set_a_variable_depends_on_the_pod() {
    let field = format!("{POD}.containers[0].args[0]");
    let importing = |prefix: &str| {
        running(json!({"args": ["$(DB_USER)"], "envFrom": [{"prefix": prefix, "configMapRef": {"name": "db"}}]}))
    };
    create(&importing("")).silent();
    create(&importing("DB_")).silent();
    assert_unset(&importing("CACHE_"), &field);

    let unlinked =
        |word: &str| jobset_of(with(&pod_with(json!({"args": [word]})), json!({"enableServiceLinks": false})));
    create(&unlinked("$(KUBERNETES_SERVICE_HOST)")).silent();
    assert_unset(&unlinked("$(REDIS_SERVICE_HOST)"), &field);

    let job = replicated_job("w", pod_with(json!({"args": ["$(JOB_COMPLETION_INDEX)"]})));
    let job = with(&job, json!({"template": {"spec": {"completionMode": "NonIndexed"}}}));
    assert_only_warning(&jobset("demo", json!([job])), VARIABLE, &field, "completionMode: Indexed");
}

#[test]
fn an_ephemeral_job_has_the_markers_of_any_pod() {
    let given = |value: &str| ephemeral_job("probe", json!({"env": variables(&[("A", value)])}));
    create(&given("$(JOB_COMPLETION_INDEX) $(JOBSET_COORDINATOR) $(JOBGATE_REQUESTED_BY) $(KRUISE_EJOB_ID)")).silent();
    let field = "spec.template.ephemeralContainers[0].env[0].value";
    assert_only_warning(&given("$(JOBSET_NMAE)"), VARIABLE, field, "did you mean $(JOBSET_NAME)?");
}

#[test]
fn warns_of_an_annotation_that_nothing_reads() {
    let (jobset, ejob) = (jobset_of(json!({})), ephemeral_job("probe", json!({})));
    for (object, key, says) in [
        (&jobset, "jobgate.dev/ignroe", "did you mean jobgate.dev/ignore?"),
        (&jobset, "jobgate.io/ignore", "did you mean jobgate.dev/ignore?"),
        (&jobset, "jobgate.dev/skip", "remove it, or use jobgate.dev/ignore"),
        (&jobset, "jobgate.dev/order", "only on an EphemeralJob"),
        (&jobset, "jobgate.dev/markers", "a label on the namespace"),
        (&jobset, "alpha.jobset.sigs.k8s.io/exclusive-topolgy", "alpha.jobset.sigs.k8s.io/exclusive-topology?"),
        (&jobset, "kueue.k8s.io/elastic-job", "did you mean kueue.x-k8s.io/elastic-job?"),
        (&ejob, "jobgate.dev/pre", "did you mean jobgate.dev/per?"),
        (&ejob, "jobgate.dev/user", "remove it"),
    ] {
        assert_only_warning(&annotated(object, key, "x"), ANNOTATION, &format!("metadata.annotations[{key}]"), says);
    }
    for key in [
        "jobgate.example.com/ignore",
        "kueue.x-k8s.io/elastic-job",
        "kueue.x-k8s.io/elastic-jobs",
        "kueue.x-k8s.io/from-a-newer-release",
        "jobset.sigs.k8s.io/exclusive-topology",
    ] {
        create(&annotated(&jobset, key, "x")).silent();
    }
    create(&annotated(&ejob, "jobgate.dev/per", "node")).silent();

    let denied = create(&annotated(&ejob, "jobgate.dev/ordre", "newest"));
    denied.denied("ephemeraljob/targeting", "metadata.annotations[jobgate.dev/ordre]");
    assert!(denied.warnings.is_empty(), "{denied:#?}");
}

#[test]
fn a_templates_annotations_are_read_too() {
    let on_the_pod = |key: &str| {
        let metadata = json!({"template": {"spec": {"template": {"metadata": {"annotations": {key: "kueue"}}}}}});
        jobset("demo", json!([with(&replicated_job("w", json!({})), metadata)]))
    };
    for (key, says) in [
        ("kueue.x-k8s.io/podset-prefered-topology", "did you mean kueue.x-k8s.io/podset-preferred-topology?"),
        ("jobgate.dev/ignore", "move it"),
    ] {
        let field = format!("spec.replicatedJobs[0].template.spec.template.metadata.annotations[{key}]");
        assert_only_warning(&on_the_pod(key), ANNOTATION, &field, says);
    }
    create(&annotated(&on_the_pod("jobgate.dev/ignore"), "jobgate.dev/ignore", "kueue")).silent();
}

#[test]
fn each_ignored_entry_matches_a_rule() {
    for object in [jobset_of(json!({})), ephemeral_job("probe", json!({}))] {
        let ignoring = |entries: &str| annotated(&object, "jobgate.dev/ignore", entries);
        create(&ignoring("preflight, preflight/,preflight/*, jobset/no-pods,")).silent();
        for (entries, says) in [
            ("kueue, preflight/qouta", "\"preflight/qouta\" matches no rule; the nearest is preflight/quota,"),
            ("prefligth/*", "the nearest is preflight,"),
        ] {
            assert_only_warning(&ignoring(entries), ANNOTATION, "metadata.annotations[jobgate.dev/ignore]", says);
        }
    }
}

#[test]
fn the_sound_manifests_of_this_repository_have_no_slip() {
    let rich = std::fs::read_dir(path("tests/fixtures/rich")).unwrap().map(|entry| entry.unwrap().path());
    let mut objects: Vec<Value> = rich.map(|file| yaml(&std::fs::read_to_string(file).unwrap())).collect();
    objects.extend(["examples/jobset.yaml", "examples/ephemeraljob.yaml"].map(|file| yaml(&read(file))));
    let allowed = crate::rig::cases().into_iter().filter(|case| case["expect"] == "allow");
    objects.extend(allowed.map(|mut case| case["object"].take()));
    assert!(objects.len() > 50, "{}", objects.len());
    for object in objects {
        let warnings = create(&object).warnings.concat();
        assert!(![UNIT, VARIABLE, ANNOTATION].iter().any(|rule| warnings.contains(rule)), "{warnings} for {object}");
    }
}

#[test]
fn advises_a_server_side_apply_only_where_that_keeps_kueues_edits() {
    let queued = |pod| with(&jobset_of(pod), json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}}}));
    let admitted = create(&queued(json!({"nodeSelector": {"disk": "ssd", "pool": "spot"}}))).allowed();
    let advice = |pod: Value, field: &str| {
        let answer = Offline::default().admit(&queued(pod), Some(&admitted));
        answer.denied("jobset/immutable", &format!("{POD}.{field}")).to_owned()
    };
    assert_says(&advice(json!({}), "nodeSelector"), &["kubectl apply --server-side"]);
    // The selector has one owner, so a manifest that sets a part of it would conflict.
    let with_its_own = advice(json!({"nodeSelector": {"disk": "ssd"}}), "nodeSelector[pool]");
    assert!(with_its_own.contains("kubectl patch") && !with_its_own.contains("--server-side"), "{with_its_own}");
}
