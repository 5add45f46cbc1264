//! The ways in which a volume can be mounted.

use crate::document::Field;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct AccessModes {
    one_node: bool,
    one_pod: bool,
    many_readers: bool,
    many_writers: bool,
}

impl AccessModes {
    pub fn read(spec: Field<'_>) -> Self {
        let has = |wanted: &str| spec.get("accessModes").items().any(|mode| mode.text() == wanted);
        Self {
            one_node: has("ReadWriteOnce"),
            one_pod: has("ReadWriteOncePod"),
            many_readers: has("ReadOnlyMany"),
            many_writers: has("ReadWriteMany"),
        }
    }

    pub fn is_for_one_pod(self) -> bool {
        self.one_pod
    }

    pub fn is_for_one_node(self) -> bool {
        self.one_node && !self.many_readers && !self.many_writers
    }

    pub fn includes(self, wanted: Self) -> bool {
        (self.one_node || !wanted.one_node)
            && (self.one_pod || !wanted.one_pod)
            && (self.many_readers || !wanted.many_readers)
            && (self.many_writers || !wanted.many_writers)
    }
}
