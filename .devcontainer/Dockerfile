# Only Rust and a user. The rest is in set-up, which can be tried without a container.
FROM rust:1.95-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends sudo \
    && useradd --create-home --shell /bin/bash learner \
    && echo 'learner ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/learner
ENV LANG=C.UTF-8
USER learner
