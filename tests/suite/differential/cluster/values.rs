//! Values near the edges of what Kubernetes accepts.

pub const NUMBERS: [i64; 18] =
    [-1, 0, 0, 1, 1, 2, 3, 100, 101, 255, 256, 511, 512, 600, 65535, 65536, 100_001, i32::MAX as i64];
pub const QUANTITIES: [&str; 16] =
    ["0", "1", "2", "3", "-1", "500m", "1500m", "0.0001", "1m", "1k", "1Ki", "2Mi", "3Mi", "1G", "4Gi", "1e3"];
pub const WORDS: [&str; 24] = [
    "",
    "",
    "Upper",
    "under_score",
    "-dash",
    "dash-",
    "a.b",
    "7",
    "a b",
    " padded",
    "a=b",
    "é",
    "/absolute",
    "../up",
    "a/../b",
    "..hidden",
    ".",
    "example.com/name",
    "a/b/c",
    "192.0.2.9",
    "2001:db8::1",
    "metadata.name",
    "limits.cpu",
    "0-1",
];
pub const MAP_KEYS: [&str; 18] = [
    "cpu",
    "memory",
    "storage",
    "ephemeral-storage",
    "hugepages-2Mi",
    "hugepages-1Gi",
    "nvidia.com/gpu",
    "kubernetes.io/slots",
    "gpu",
    "app",
    "run",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "jobset.sigs.k8s.io/job-index",
    "container.apparmor.security.beta.kubernetes.io/main",
    "seccomp.security.alpha.kubernetes.io/pod",
    "alpha.jobset.sigs.k8s.io/exclusive-topology",
    "alpha.jobset.sigs.k8s.io/node-selector",
];
