//! NATS: one server or a cluster, and what its monitoring port tells.

use std::fs;

use serde_json::Value;

use crate::{Rig, free_port, get, until};

pub struct Node {
    pub name: &'static str,
    pub port: u16,
    pub monitoring_port: u16,
    cluster_port: u16,
}

pub fn nodes(count: usize) -> Vec<Node> {
    let node = |&name| Node {
        name,
        port: free_port(),
        monitoring_port: free_port(),
        cluster_port: free_port(),
    };
    ["nats", "nats-2", "nats-3"][..count].iter().map(node).collect()
}

impl Rig {
    pub(crate) fn configure_nats(&mut self, more: &str) {
        let urls = |port: fn(&Node) -> u16| {
            Vec::from_iter(self.nodes.iter().map(|node| format!("nats://127.0.0.1:{}", port(node))))
        };
        let (clients, routes) = (urls(|node| node.port), urls(|node| node.cluster_port));
        for Node { name, port, monitoring_port, cluster_port } in &self.nodes {
            let mut config = format!(
                "server_name: {name}\nlisten: 127.0.0.1:{port}\nhttp: 127.0.0.1:{monitoring_port}\n\
                 jetstream {{ store_dir: {name} }}\n{more}\n"
            );
            if self.nodes.len() > 1 {
                config += &format!(
                    "cluster {{ name: rig, listen: 127.0.0.1:{cluster_port}, routes: {routes:?} }}"
                );
            }
            fs::write(self.path(&format!("{name}.conf")), config).unwrap();
        }
        self.env.insert("PINSCRIBE_NATS_URL", clients.join(","));
        self.env.insert("PINSCRIBE_NATS_REPLICAS", self.nodes.len().to_string());
    }

    /// The streams whose names end so, from the page that KEDA reads, of the first server that is up.
    fn stream(&self, end: &str) -> Option<Value> {
        let ask = |node: &Node| {
            let port = node.monitoring_port;
            get(&format!("http://127.0.0.1:{port}/jsz?acc=%24G&consumers=true&config=true"))
        };
        let page: Value = serde_json::from_str(&self.nodes.iter().find_map(ask)?.1).ok()?;
        let streams = page["account_details"][0]["stream_detail"].as_array()?;
        streams.iter().find(|stream| stream["name"].as_str().unwrap().ends_with(end)).cloned()
    }

    /// The figure that KEDA's `nats-jetstream` scaler takes, for each consumer of a stream.
    pub fn lags(&self, stream: &str) -> Vec<(String, u64)> {
        let stream = self.stream(stream).unwrap_or_default();
        let lag = |consumer: &Value| {
            let count = |key| consumer[key].as_u64().unwrap();
            let name = consumer["name"].as_str().unwrap().into();
            (name, count("num_pending") + count("num_ack_pending"))
        };
        stream["consumer_detail"].as_array().into_iter().flatten().map(lag).collect()
    }

    /// The running server that leads a stream of a cluster, once there is one.
    pub fn leader_of(&self, stream: &str) -> &'static str {
        let mut leader = None;
        until("the stream has a leader", || {
            let named = self.stream(stream).unwrap_or_default();
            let mut running = self.nodes.iter().filter(|node| self.is_running(node.name));
            leader = running.find(|node| named["cluster"]["leader"] == node.name);
            leader.is_some()
        });
        leader.unwrap().name
    }
}
