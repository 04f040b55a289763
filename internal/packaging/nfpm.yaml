# The deb and the RPM. .ci/package sets the variables and stages the files.
name: ompiconf
arch: ${ARCH}
version: ${VERSION}
section: devel
priority: optional
maintainer: ompiconf maintainers
description: |
  Configure Open MPI with what you asked for and nothing else
  Turns a site profile and facts about a host into a validated configure
  line, Spack spec or RPM spec, and verifies the build afterwards.
contents:
  - src: ompiconf
    dst: /usr/bin/ompiconf
    file_info: { mode: 0755 }
  - src: ompiconf.1.gz
    dst: /usr/share/man/man1/ompiconf.1.gz
  - src: completion.bash
    dst: /usr/share/bash-completion/completions/ompiconf
  - src: completion.fish
    dst: /usr/share/fish/vendor_completions.d/ompiconf.fish
  - src: completion.zsh
    dst: /usr/share/zsh/vendor-completions/_ompiconf
    packager: deb
  - src: completion.zsh
    dst: /usr/share/zsh/site-functions/_ompiconf
    packager: rpm
  - src: profile.schema.json
    dst: /usr/share/ompiconf/profile.schema.json
  - src: doc
    dst: /usr/share/doc/ompiconf
    type: tree
