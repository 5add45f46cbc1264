mod field_names;
mod pod_security;
