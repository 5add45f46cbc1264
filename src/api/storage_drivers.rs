//! What is known of storage drivers, from their documentation and their CSIDriver objects.

/// The provisioner of a class whose volumes an admin makes.
pub const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

/// The fields of a PersistentVolume that stand for a disk which is attached to a node.
pub const BUILT_IN_DISKS: [&str; 6] =
    ["awsElasticBlockStore", "azureDisk", "cinder", "fc", "gcePersistentDisk", "iscsi"];

/// Provisioners of such disks.
pub const DISK_DRIVERS: [&str; 11] = [
    "ebs.csi.aws.com",
    "ebs.csi.eks.amazonaws.com",
    "pd.csi.storage.gke.io",
    "disk.csi.azure.com",
    "cinder.csi.openstack.org",
    "rbd.csi.ceph.com",
    "csi.vsphere.vmware.com",
    "blockvolume.csi.oraclecloud.com",
    "kubernetes.io/aws-ebs",
    "kubernetes.io/azure-disk",
    "kubernetes.io/gce-pd",
];

/// Parts of the names of drivers for file systems and buckets, which any number of nodes can mount.
pub const NETWORK_DRIVER_MARKS: [&str; 12] =
    ["nfs", "efs", "fsx", "file", "fuse", "lustre", "smb", "s3.", "blob", "cephfs", "weka", "juicefs"];

/// Provisioners whose volume is on the node of the first pod that uses it.
pub const NODE_LOCAL_DRIVERS: [&str; 5] =
    ["rancher.io/local-path", "openebs.io/local", "local.csi.openebs.io", "zfs.csi.openebs.io", "topolvm.io"];

/// A CSI driver that mounts nothing without a sidecar, and the pod annotation that must be "true" to get one.
pub const SIDECAR_ANNOTATIONS: [(&str, &str); 1] = [("gcsfuse.csi.storage.gke.io", "gke-gcsfuse/volumes")];
