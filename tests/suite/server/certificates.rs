//! Certificates from files.

use std::path::Path;
use std::process::Command;

use crate::rig::answer::assert_says;
use crate::rig::process::Process;
use crate::rig::server::ON_FREE_PORTS;
use crate::rig::tls::{Connection, Pair, authority};
use crate::rig::{eventually, run, text, until};

/// Publishes a pair as the kubelet does: in a new folder, by swapping the `..data` link.
fn publish(volume: &Path, pair: &Pair) {
    let version = format!("..{}", fastrand::u64(..));
    pair.write(&volume.join(&version));
    std::os::unix::fs::symlink(version, volume.join("..next")).unwrap();
    std::fs::rename(volume.join("..next"), volume.join("..data")).unwrap();
}

fn serve_from(volume: &Path, pair: &Pair) -> Process {
    publish(volume, pair);
    let files = ["tls.crt", "tls.key"].map(|name| {
        std::os::unix::fs::symlink(format!("..data/{name}"), volume.join(name)).unwrap();
        volume.join(name).display().to_string()
    });
    Process::start([&ON_FREE_PORTS[..], &["--tls-cert", &files[0], "--tls-key", &files[1]]].concat())
}

fn serves(server: &Process, ca: &Pair, pair: &Pair) -> bool {
    Connection::open(&server.address("address"), "localhost", &ca.certificate, None).unwrap().server_certificate()
        == pair.der()
}

#[test]
fn follows_the_kubelets_swap_with_any_usual_key() {
    let (volume, ca) = (tempfile::tempdir().unwrap(), authority());
    let volume = volume.path();
    let server = serve_from(volume, &ca.sign("localhost"));
    ca.write(&volume.join("ca"));
    let openssl =
        |args: &str, input: &str| run(Command::new("openssl").current_dir(volume).args(args.split(' ')), input).ok();
    for (generate, form) in [
        ("genrsa -traditional 2048", "BEGIN RSA PRIVATE KEY"),
        ("genpkey -algorithm RSA", "BEGIN PRIVATE KEY"),
        ("ecparam -name prime256v1 -genkey", "BEGIN EC PARAMETERS"),
        ("ecparam -name secp384r1 -genkey -noout", "BEGIN EC PRIVATE KEY"),
    ] {
        let key = openssl(generate, "");
        assert!(key.contains(form));
        let sign = "req -x509 -key /dev/stdin -CA ca/tls.crt -CAkey ca/tls.key -subj /CN=x -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE";
        let good = Pair { certificate: openssl(sign, &key), key };
        publish(volume, &good);
        until(generate, || serves(&server, &ca, &good));
    }
}

#[test]
fn keeps_the_last_good_pair() {
    let (volume, ca) = (tempfile::tempdir().unwrap(), authority());
    let (volume, good) = (volume.path(), ca.sign("localhost"));
    let server = serve_from(volume, &good);
    let mismatched = Pair { key: ca.sign("localhost").key, ..ca.sign("localhost") };
    let truncated = Pair { certificate: good.certificate[..200].to_owned(), ..good.clone() };
    for (index, (bad, why)) in
        [(mismatched, "does not match"), (truncated, "not a PEM X.509 certificate")].into_iter().enumerate()
    {
        publish(volume, &bad);
        let complaint = eventually(why, || server.logged("keeping the last good certificate").get(index).cloned());
        assert_says(text(&complaint["error"]), &[why]);
        assert!(serves(&server, &ca, &good) && server.is_ready());
    }
}

#[test]
fn a_chain_that_is_cut_after_its_leaf_is_not_served_at_once() {
    let (folder, ca) = (tempfile::tempdir().unwrap(), authority());
    let (old, new) = (ca.sign("localhost"), ca.sign("localhost"));
    let [certificate, key] =
        Pair { certificate: old.certificate.clone() + &ca.certificate, ..old.clone() }.write(folder.path());
    let server = Process::start([&ON_FREE_PORTS[..], &["--tls-cert", &certificate, "--tls-key", &key]].concat());
    new.write(folder.path());
    until("a reaction", || {
        server.output().contains("half written") || server.logged("serving a certificate").len() > 1
    });
    let connection = Connection::open(&server.address("address"), "localhost", &ca.certificate, None).unwrap();
    assert_eq!(connection.server_certificate(), old.der());
}
