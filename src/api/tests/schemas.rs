use crate::api::schema::{JOB, Shape};

fn describe(shape: &Shape) -> String {
    match shape {
        Shape::Any => "any".to_owned(),
        Shape::Bool => "bool".to_owned(),
        Shape::Int32 => "int32".to_owned(),
        Shape::Int64 => "int64".to_owned(),
        Shape::Text => "text".to_owned(),
        Shape::IntOrText => "int or text".to_owned(),
        Shape::Quantity => "quantity".to_owned(),
        Shape::List(item) => format!("list of {}", describe(item)),
        Shape::Map(entry) => format!("map of {}", describe(entry)),
        Shape::Object(_) => "object".to_owned(),
    }
}

#[test]
fn a_field_has_the_type_that_kubernetes_gives_it() {
    for (keys, expected) in [
        ("suspend", Some("bool")),
        ("parallelism", Some("int32")),
        ("activeDeadlineSeconds", Some("int64")),
        ("template.metadata.labels", Some("map of text")),
        ("template.spec.containers", Some("list of object")),
        ("template.spec.containers.resources.limits", Some("map of quantity")),
        ("template.spec.containers.livenessProbe.tcpSocket.port", Some("int or text")),
        ("suspent", None),
        ("suspend.deeper", None),
    ] {
        let shape = keys.split('.').try_fold(JOB.field("spec").unwrap(), Shape::field);
        assert_eq!(shape.map(describe).as_deref(), expected, "{keys}");
    }
}
