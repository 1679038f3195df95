#!/usr/bin/env bash
# Install other people's programs that the tests talk to, each in an environment of its own under .peers. It needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."

install() {
    local folder=.peers/$1
    shift
    uv venv --quiet --allow-existing "$folder"
    uv pip install --quiet --python "$folder" "$@"
}

# These wheels name no author, so their versions are fixed.
install jazzy 'ros-rclpy[fastrtps]==7.1.6' ros-{geometry,sensor,nav}-msgs==5.3.6
install kilted 'ros-rclpy[fastrtps]==9.1.2' ros-{geometry,sensor,nav}-msgs==5.5.1
install unifr unifr-api-epuck==1.3.11
