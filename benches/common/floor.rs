//! The least that a webhook on axum and rustls can do: skim a review for its uid, and allow it.

use std::net::TcpListener;
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::post;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde::Deserialize;
use tokio::io::BufReader;
use tokio_rustls::TlsAcceptor;

use super::rig::tls::Pair;

/// As in jobgate, which would otherwise beat the floor on system calls alone.
const SOCKET_BUFFER: usize = 32 << 10;

#[derive(Deserialize)]
struct Review<'a> {
    #[serde(borrow)]
    request: Request<'a>,
}

#[derive(Deserialize)]
struct Request<'a> {
    uid: &'a str,
}

/// `patch` is the fields that an answer's patch takes, each after a comma.
fn allow(body: &[u8], patch: &str) -> impl IntoResponse + use<> {
    let uid = serde_json::from_slice::<Review<'_>>(body).unwrap().request.uid;
    let response = format!(r#"{{"uid":"{uid}","allowed":true{patch}}}"#);
    let answer = format!(r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{response}}}"#);
    ([(CONTENT_TYPE, "application/json")], answer)
}

/// Serves until the process ends. At each path of `patches` it also answers with that patch, given in base64.
pub fn serve(socket: TcpListener, pair: &Pair, patches: &[(String, String)]) {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let key = PrivateKeyDer::from_pem_slice(pair.key.as_bytes()).unwrap();
    let config = builder.with_no_client_auth().with_single_cert(vec![pair.der()], key).unwrap();
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let mut router = Router::new().fallback(async |body: Bytes| allow(&body, ""));
    for (path, patch) in patches {
        let fields = format!(r#","patchType":"JSONPatch","patch":"{patch}""#);
        router = router.route(path, post(move |body: Bytes| std::future::ready(allow(&body, &fields))));
    }
    let router = router.layer(DefaultBodyLimit::disable());
    socket.set_nonblocking(true).unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let socket = tokio::net::TcpListener::from_std(socket).unwrap();
        loop {
            let (stream, _) = socket.accept().await.unwrap();
            stream.set_nodelay(true).unwrap();
            let handshake = acceptor.accept(BufReader::with_capacity(SOCKET_BUFFER, stream));
            let service = TowerToHyperService::new(router.clone());
            tokio::spawn(async move {
                if let Ok(stream) = handshake.await {
                    _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
                }
            });
        }
    });
}
