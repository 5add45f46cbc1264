//! Stands in for the kubelet's endpoint for logs.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::objects::ready_node;
use super::{tls, with};

/// `node1`, whose kubelet gives each pod the log that `log_of` makes from its name.
pub fn node_with_logs(log_of: fn(&str) -> String) -> Value {
    let endpoints = json!({"kubeletEndpoint": {"Port": serve(log_of)}});
    let status = json!({"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": endpoints});
    with(&ready_node(), json!({"status": status}))
}

/// Answers `GET /containerLogs/NAMESPACE/POD/CONTAINER`, and returns its port.
fn serve(log_of: fn(&str) -> String) -> u16 {
    let pair = tls::authority().sign("127.0.0.1");
    let key = PrivateKeyDer::from_pem_slice(pair.key.as_bytes()).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = Arc::new(builder.with_no_client_auth().with_single_cert(vec![pair.der()], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream =
                BufReader::new(StreamOwned::new(ServerConnection::new(Arc::clone(&config)).unwrap(), socket));
            std::thread::spawn(move || {
                loop {
                    let head: Vec<String> =
                        (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                    let Some(request) = head.first() else { return };
                    let log = log_of(request.split('/').nth(3).unwrap());
                    let tail = request.split_once("tailLines=").and_then(|(_, rest)| rest.split(['&', ' ']).next());
                    let lines: Vec<&str> = log.split_inclusive('\n').collect();
                    let body =
                        lines[tail.map_or(0, |tail| lines.len().saturating_sub(tail.parse().unwrap()))..].concat();
                    let answer = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len());
                    _ = stream.get_mut().write_all(answer.as_bytes()).and_then(|()| stream.get_mut().flush());
                }
            });
        }
    });
    port
}
