//! Whether a device meets a CEL selector. Devices that agree in what the selector reads are evaluated once.

use std::collections::HashMap;

use kube_cel::KubeCelExt;
use kube_cel::cel::common::ast::{CallExpr, Expr, LiteralValue};
use kube_cel::cel::{Context, ExecutionError, IdedExpr, Value};

use super::expression::Expression;
use crate::facts::device_slice::{Device, Property, PropertyType};

/// The steps that all the selectors of one pod may take, over all devices.
const MAX_STEPS: usize = 100_000;
const MAX_MISSING_DOMAINS: usize = 4;

/// All that a selector can see of a device.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'d> {
    driver: &'d str,
    is_shareable: bool,
    domains: Vec<&'d str>,
    properties: Vec<Property<'d>>,
}

pub struct Selector<'d> {
    expression: Expression,
    answers: HashMap<Likeness<'d>, bool>,
}

pub struct Evaluator {
    functions: Context<'static>,
    steps_left: usize,
}

impl<'d> Selector<'d> {
    pub fn parse(text: &str) -> Option<Self> {
        Some(Self { expression: Expression::parse(text)?, answers: HashMap::new() })
    }

    pub fn reads(&self, property: &str) -> bool {
        self.expression.names.contains(property)
    }

    /// `None` if jobgate cannot tell.
    pub fn matches(&mut self, device: Device<'d>, evaluator: &mut Evaluator) -> Option<bool> {
        let mut domains: Vec<&str> = device.properties().map(|property| property.domain).collect();
        domains.dedup();
        let properties = device.properties().filter(|property| self.reads(property.name)).collect();
        let likeness = Likeness { driver: device.driver(), is_shareable: device.is_shareable(), domains, properties };
        if let Some(answer) = self.answers.get(&likeness) {
            return Some(*answer);
        }
        let answer = evaluator.evaluate(&self.expression, &likeness)?;
        self.answers.insert(likeness, answer);
        Some(answer)
    }
}

impl Evaluator {
    pub fn new() -> Self {
        Self { functions: Context::default().with_all(), steps_left: MAX_STEPS }
    }

    fn evaluate(&mut self, expression: &Expression, device: &Likeness<'_>) -> Option<bool> {
        // In Kubernetes a domain that a device lacks is an empty map, though `in` does not find it.
        let mut missing: Vec<String> = Vec::new();
        while missing.len() <= MAX_MISSING_DOMAINS {
            self.steps_left = self.steps_left.checked_sub(expression.cost)?;
            let mut scope = self.functions.new_inner_scope();
            scope.add_variable_from_value("device", self.device_value(device, &missing)?);
            match scope.resolve(&expression.tree) {
                Ok(Value::Bool(answer)) => return Some(answer),
                // To the scheduler a missing property is an error, so it never takes such a device.
                Err(ExecutionError::NoSuchKey(key)) if missing.contains(&key) => return Some(false),
                Err(ExecutionError::NoSuchKey(key)) => missing.push(key.to_string()),
                _ => return None,
            }
        }
        None
    }

    fn device_value(&self, device: &Likeness<'_>, missing_domains: &[String]) -> Option<Value> {
        let domains = device.domains.iter().copied().chain(missing_domains.iter().map(String::as_str));
        let mut attributes: HashMap<&str, HashMap<&str, Value>> =
            domains.map(|domain| (domain, HashMap::new())).collect();
        let mut capacity = attributes.clone();
        for property in &device.properties {
            let section = if property.value_type == PropertyType::Capacity { &mut capacity } else { &mut attributes };
            section.entry(property.domain).or_default().insert(property.name, self.property_value(*property)?);
        }
        let fields: [(&str, Value); 4] = [
            ("driver", device.driver.into()),
            ("allowMultipleAllocations", Value::Bool(device.is_shareable)),
            ("attributes", attributes.into()),
            ("capacity", capacity.into()),
        ];
        Some(HashMap::from(fields).into())
    }

    fn property_value(&self, property: Property<'_>) -> Option<Value> {
        let constructor = match property.value_type {
            PropertyType::Text => return Some(property.value.into()),
            PropertyType::Int => return property.value.parse().ok().map(Value::Int),
            PropertyType::Bool => return property.value.parse().ok().map(Value::Bool),
            PropertyType::Unknown => return None,
            PropertyType::Version => "semver",
            PropertyType::Capacity => "quantity",
        };
        let text = IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::String(property.value.into())) };
        let call = CallExpr { func_name: constructor.to_owned(), target: None, args: vec![text] };
        self.functions.resolve(&IdedExpr { id: 0, expr: Expr::Call(call) }).ok()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;
    use crate::document::Document;
    use crate::facts::Fact;
    use crate::facts::device_slice::DeviceSlice;

    fn slice() -> DeviceSlice {
        let device = |index: i64| {
            let attributes = json!({
                "model": {"string": "H100"}, "uuid": {"string": format!("GPU-{index}")}, "socket": {"int": index / 4},
                "driverVersion": {"version": "570.1.0"}, "pci.io/fast": {"bool": true},
            });
            json!({"attributes": attributes, "capacity": {"memory": {"value": "80Gi"}}})
        };
        let text = json!({"spec": {"driver": "gpu.io", "devices": (0..8).map(device).collect::<Vec<_>>()}}).to_string();
        DeviceSlice::read(Document::parse(text.as_bytes()).unwrap().root())
    }

    fn answer(text: &str) -> Option<bool> {
        let slice = slice();
        Selector::parse(text)?.matches(slice.devices().next().unwrap(), &mut Evaluator::new())
    }

    #[test]
    fn answers_as_the_scheduler_does() {
        for (text, expected) in [
            ("device.driver == 'gpu.io'", true),
            ("device.attributes['gpu.io'].model == 'B200'", false),
            ("device.attributes['gpu.io'].model in ['A100', 'H100']", true),
            ("device.attributes['gpu.io'].model.lowerAscii().matches('^h[12]00')", true),
            ("['A', 'H'].exists(start, device.attributes['gpu.io'].model.startsWith(start))", true),
            ("device.attributes['pci.io'].fast && device.attributes['gpu.io'].socket < 1", true),
            ("device.attributes['gpu.io'].driverVersion.isGreaterThan(semver('580.0.0'))", false),
            ("device.capacity['gpu.io'].memory.compareTo(quantity('81920Mi')) >= 0", true),
            ("device.capacity['gpu.io'].memory == quantity('81920Mi')", true),
            ("device.capacity['gpu.io'].memory.isGreaterThan(quantity('100G'))", false),
            ("cel.bind(gpu, device.attributes['gpu.io'], gpu.model == 'H100' && gpu.socket == 0)", true),
            ("device.attributes['gpu.io'].modle == 'H100'", false),
            ("device.attributes['gpu.io'].modle == 'H100' || device.driver == 'gpu.io'", true),
            ("!(device.attributes['gpu.io'].modle == 'H100' && device.driver == 'nic.io')", true),
            ("!has(device.attributes['nic.io'].speed)", true),
            ("!('nic.io' in device.attributes) || device.attributes['nic.io'].speed > 1", true),
        ] {
            assert_eq!(answer(text), Some(expected), "{text}");
        }
    }

    #[test]
    fn leaves_alone_what_is_costly_or_not_supported() {
        let nested = format!("{}true{}", "(".repeat(70), ")".repeat(70));
        let chained = format!("1{}", "<1".repeat(900));
        for text in [
            "device.driver + device.driver == ''",
            "device.driver.matches('(a{999}){999}')",
            "device.attributes.all(domain, domain != '')",
            "device.attributes['gpu.io'].?type.orValue('gpu') == 'gpu'",
            "!?[[[[[[[[[[[[[[[[[[[[[[[[[[[[[n?vidia.co[[[[[[[[[[[[[ce",
            &nested,
            &chained,
        ] {
            assert_eq!(answer(text), None, "{text}");
        }
    }

    #[test]
    fn evaluates_like_devices_once() {
        let (slice, mut evaluator) = (slice(), Evaluator::new());
        let mut selector = Selector::parse("device.attributes['gpu.io'].socket == 0").unwrap();
        let matching = slice.devices().filter(|device| selector.matches(*device, &mut evaluator).unwrap()).count();
        assert_eq!((matching, MAX_STEPS - evaluator.steps_left), (4, 2 * selector.expression.cost));
    }

    proptest! {
        #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn what_cannot_be_parsed_gets_no_answer(text in r#"(device|\.driver|\.attributes|has|all|in|[-\[\](){}'"\\.?:,!=<&|%0-9a-bru ]){0,14}"#) {
            prop_assert!(answer(&text).is_none() || Expression::parse(&text).is_some());
        }
    }
}
