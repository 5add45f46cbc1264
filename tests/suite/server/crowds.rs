//! More connections than there are places.

use std::net::TcpStream;

use crate::rig::server::{HungApiServer, Server, recorded_review};
use crate::rig::tls::Connection;
use crate::rig::until;

#[track_caller]
fn assert_is_served(connection: &mut Connection) {
    let reply = connection.post("/mutate", &recorded_review("pod-create-mutate")).unwrap();
    assert!(reply.status == 200 && reply.body.contains("JSONPatch"), "{reply:?}");
}

#[test]
fn silent_connections_give_way_however_few_files_may_be_open() {
    for server in [Server::start(&[]), Server::with_file_limit(1024)] {
        let mut pooled = server.connect();
        assert_is_served(&mut pooled);
        let open = |port: &str, count: usize| {
            let address = server.process.address(port);
            (0..count).map(|_| TcpStream::connect(&address).unwrap()).collect::<Vec<_>>()
        };
        let _silent = (open("address", 1200), open("admin", 600));

        assert_is_served(&mut server.connect());
        assert!(server.process.admin("/livez").ends_with("ok\n"));
        assert_is_served(&mut pooled);
        assert!(server.process.logged("cannot accept a connection").is_empty());
    }
}

#[test]
fn connections_that_never_finish_a_request_give_way_first() {
    let server = Server::start(&["--max-connections=4"]);
    let mut pooled = server.connect();
    assert_is_served(&mut pooled);
    let stall_head = || {
        let mut connection = server.connect();
        connection.send(b"POST /validate HTTP/1.1\r\nHo").unwrap();
        connection
    };
    let stall_body = || {
        let mut connection = server.connect();
        connection.send_head("/validate", 1000).and_then(|()| connection.send(b"{")).unwrap();
        connection
    };
    let idle_streams = || {
        let mut connection = server.connect_http2();
        for _ in 0..128 {
            connection.send_head(0);
        }
        connection
    };
    let _stalled = ([(); 4].map(|()| stall_head()), [(); 4].map(|()| stall_body()));
    assert_is_served(&mut server.connect());
    let _idle = [(); 4].map(|()| idle_streams());
    assert_is_served(&mut server.connect());
    assert_is_served(&mut pooled);
}

#[test]
fn of_the_connections_that_were_served_the_longest_idle_gives_way() {
    let server = Server::start(&["--max-connections=2"]);
    let (mut first, mut second) = (server.connect(), server.connect());
    assert_is_served(&mut second);
    assert_is_served(&mut first);
    assert_is_served(&mut server.connect());
    assert_is_served(&mut first);
    assert!(second.post("/validate", b"{}").is_err());
}

#[test]
fn a_connection_is_refused_when_every_other_awaits_a_verdict() {
    let api = HungApiServer::start();
    let server = Server::start(&["--max-connections=3", "--lookup-timeout=5s", &api.flag()]);
    let review = recorded_review("ephemeraljob-create-validate");
    let waiting = [(); 3].map(|()| {
        let mut connection = server.connect();
        connection.send_head("/validate", review.len()).and_then(|()| connection.send(&review)).unwrap();
        connection
    });
    until("the look-ups to start", || api.rights_checks() >= 3);
    let refused = server.connect().post("/validate", b"{}").unwrap();
    assert_eq!((refused.status, refused.body.as_str()), (503, "too many connections\n"));
    assert_eq!(waiting.map(|mut connection| connection.reply().unwrap().status), [200; 3]);
}
