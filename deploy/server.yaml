drain_s: 600
recordings: /data/recordings
storage: {folder: /data/storage}
webrtc: {public_address: "${PUBLIC_ADDRESS}", ports: "${WEBRTC_PORTS}"}
# Docker's own networks. The nodes' HTTP ports are not published, so only the proxy comes from there.
proxies: [172.16.0.0/12, 192.168.0.0/16]
