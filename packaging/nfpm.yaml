# scripts/dev/dist.sh runs nfpm in the unpacked archive, with these variables set.
name: gaggle
arch: ${DEB_ARCH}
platform: linux
version: ${DEB_VERSION}
version_schema: none
section: science
priority: optional
maintainer: The gaggle maintainers
description: |-
  trains models of tables on one machine or a cluster
  A coordinator and compute nodes that can be mixed with the Python/Thrift ones.
license: MIT
depends: [passwd]
suggests: [openssh-client, bash-completion]
umask: 0o022
contents:
  - {src: gaggle, dst: /usr/bin/gaggle}
  - {src: scripts, dst: /usr/share/gaggle/scripts, type: tree}
  - {src: ../share/gaggle/scripts/cluster.sh, dst: /usr/bin/gaggle-cluster, type: symlink}
  - {src: compute_nodes.txt, dst: /usr/share/gaggle/compute_nodes.txt}
  - {src: systemd/*.service, dst: /lib/systemd/system/}
  # `gaggle certs` would make it as a parent that only root can enter, and no service could read its TLS files.
  - {dst: /etc/gaggle, type: dir}
  # It may come to hold a token.
  - {src: systemd/default, dst: /etc/default/gaggle, type: config|noreplace, file_info: {mode: 0o600}}
  - {src: systemd/default-site, dst: /etc/default/gaggle-site, type: config|noreplace, file_info: {mode: 0o600}}
  - {src: completion/gaggle.bash, dst: /usr/share/bash-completion/completions/gaggle}
  - {src: completion/_gaggle, dst: /usr/share/zsh/vendor-completions/_gaggle}
  - {src: docs, dst: /usr/share/doc/gaggle/docs, type: tree}
  - {src: LICENSE, dst: /usr/share/doc/gaggle/copyright}
scripts:
  postinstall: debian/postinst
  preremove: debian/prerm
