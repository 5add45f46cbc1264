//! Certificates for tests, and a blocking HTTPS client that can misbehave.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

#[derive(Clone)]
pub struct Pair {
    pub certificate: String,
    pub key: String,
}

pub fn authority() -> Pair {
    let (mut params, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "test CA");
    Pair { certificate: params.self_signed(&key).unwrap().pem(), key: key.serialize_pem() }
}

pub fn signed_by(ca_certificate: &str, ca_key: &str, name: &str) -> Pair {
    let issuer = Issuer::from_ca_cert_pem(ca_certificate, KeyPair::from_pem(ca_key).unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    Pair {
        certificate: CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &issuer).unwrap().pem(),
        key: key.serialize_pem(),
    }
}

impl Pair {
    pub fn sign(&self, name: &str) -> Pair {
        signed_by(&self.certificate, &self.key, name)
    }

    /// Writes `tls.crt` and `tls.key` into the folder, and returns their paths.
    pub fn write(&self, folder: &Path) -> [String; 2] {
        std::fs::create_dir_all(folder).unwrap();
        [("tls.crt", &self.certificate), ("tls.key", &self.key)].map(|(name, pem)| {
            std::fs::write(folder.join(name), pem).unwrap();
            folder.join(name).display().to_string()
        })
    }

    pub fn der(&self) -> CertificateDer<'static> {
        CertificateDer::from_pem_slice(self.certificate.as_bytes()).unwrap()
    }
}

pub struct Connection(BufReader<StreamOwned<ClientConnection, TcpStream>>);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Connection {
    pub fn open(address: &str, name: &str, trusted: &str, identity: Option<&Pair>) -> std::io::Result<Self> {
        Self::offering(Vec::new(), address, name, trusted, identity)
    }

    fn offering(
        protocols: Vec<Vec<u8>>,
        address: &str,
        name: &str,
        trusted: &str,
        identity: Option<&Pair>,
    ) -> std::io::Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(trusted.as_bytes()).flatten());
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots);
        let mut config = match identity {
            Some(pair) => config
                .with_client_auth_cert(vec![pair.der()], PrivateKeyDer::from_pem_slice(pair.key.as_bytes()).unwrap())
                .unwrap(),
            None => config.with_no_client_auth(),
        };
        config.alpn_protocols = protocols;
        let mut socket = TcpStream::connect(address)?;
        socket.set_read_timeout(Some(Duration::from_secs(60)))?;
        socket.set_nodelay(true)?;
        let mut session = ClientConnection::new(Arc::new(config), name.to_owned().try_into().unwrap()).unwrap();
        session.complete_io(&mut socket)?;
        Ok(Self(BufReader::new(StreamOwned::new(session, socket))))
    }

    pub fn server_certificate(&self) -> CertificateDer<'static> {
        self.0.get_ref().conn.peer_certificates().unwrap()[0].clone()
    }

    pub fn send(&mut self, bytes: &[u8]) -> std::io::Result<()> {
        self.0.get_mut().write_all(bytes).and_then(|()| self.0.get_mut().flush())
    }

    pub fn send_head(&mut self, path: &str, length: usize) -> std::io::Result<()> {
        self.send(format!("POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {length}\r\n\r\n").as_bytes())
    }

    pub fn post(&mut self, path: &str, body: &[u8]) -> std::io::Result<Reply> {
        self.send_head(path, body.len())?;
        self.send(body)?;
        self.reply()
    }

    pub fn reply(&mut self) -> std::io::Result<Reply> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if self.0.read_line(&mut head)? == 0 {
                return Err(std::io::ErrorKind::UnexpectedEof.into());
            }
        }
        head.make_ascii_lowercase();
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "))
            .map_or(0, |length| length.parse().unwrap());
        let mut body = vec![0; length];
        self.0.read_exact(&mut body)?;
        if head.contains("transfer-encoding: chunked") {
            body = self.chunks()?;
        }
        Ok(Reply { status: head[9..12].parse().unwrap(), head, body: String::from_utf8(body).unwrap() })
    }

    fn chunks(&mut self) -> std::io::Result<Vec<u8>> {
        let mut body = Vec::new();
        loop {
            let mut size = String::new();
            self.0.read_line(&mut size)?;
            let size = usize::from_str_radix(size.trim(), 16).map_err(std::io::Error::other)?;
            let mut chunk = vec![0; size + "\r\n".len()];
            self.0.read_exact(&mut chunk)?;
            if size == 0 {
                return Ok(body);
            }
            body.extend(&chunk[..size]);
        }
    }
}

/// Just enough HTTP/2 to open streams and read a status.
pub struct Http2 {
    connection: Connection,
    next_stream: u32,
}

impl Http2 {
    const DATA: u8 = 0;
    const HEADERS: u8 = 1;
    const SETTINGS: u8 = 4;
    const CONTINUATION: u8 = 9;
    const END_STREAM: u8 = 1;
    const END_HEADERS: u8 = 4;

    pub fn open(address: &str, trusted: &str) -> Self {
        let connection = Connection::offering(vec![b"h2".into()], address, "localhost", trusted, None).unwrap();
        let mut client = Self { connection, next_stream: 1 };
        client.connection.send(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").unwrap();
        client.frame(Self::SETTINGS, 0, 0, &[]);
        client
    }

    fn frame(&mut self, kind: u8, flags: u8, stream: u32, payload: &[u8]) {
        let length = (payload.len() as u32).to_be_bytes();
        self.connection.send(&[&length[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()).unwrap();
    }

    /// Starts a POST to `/validate` with about `padding` bytes of headers, and returns its stream.
    pub fn send_head(&mut self, padding: usize) -> u32 {
        let mut block = b"\x83\x87\x04\x09/validate\x01\x09localhost".to_vec();
        // HPACK writes 1,000 as 127 + 105 + 6 * 128.
        block.extend([&b"\x00\x01x\x7f\xe9\x06"[..], &[b'x'; 1000]].concat().repeat(padding / 1000));
        let (stream, parts) = (self.next_stream, block.chunks(16 << 10));
        let last = parts.len() - 1;
        for (index, part) in parts.enumerate() {
            let kind = if index == 0 { Self::HEADERS } else { Self::CONTINUATION };
            self.frame(kind, if index == last { Self::END_HEADERS } else { 0 }, stream, part);
        }
        self.next_stream += 2;
        stream
    }

    /// Ends the stream with no body. Knows only the statuses that this can get on a new connection.
    pub fn finish(&mut self, stream: u32) -> u16 {
        self.frame(Self::DATA, Self::END_STREAM, stream, &[]);
        loop {
            let mut head = [0; 9];
            self.connection.0.read_exact(&mut head).unwrap();
            let mut payload = vec![0; u32::from_be_bytes([0, head[0], head[1], head[2]]) as usize];
            self.connection.0.read_exact(&mut payload).unwrap();
            match (head[3], payload.as_slice()) {
                (Self::HEADERS, [0x8c, ..]) => return 400,
                (Self::HEADERS, [0x48, 0x83, 0x69, 0x90, 0xff, ..]) => return 431,
                (Self::HEADERS, other) => panic!("an unknown status: {other:x?}"),
                _ => {}
            }
        }
    }
}
