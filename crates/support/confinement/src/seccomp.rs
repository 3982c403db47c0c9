//! The system calls that a confined command may not make. A network of its own is not enough: a
//! Unix socket is reached by its path, even on a read-only disk, and Docker's hands over the machine.

use anyhow::{Context, Result};
use seccompiler::SeccompCmpOp::{MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};
use std::collections::BTreeMap;

/// On x86-64, each call has a second number with this bit set.
const X32: i64 = 0x4000_0000;
/// The rest of a socket's type is flags.
const TYPE_MASK: u64 = 0xf;

/// As the kernel takes it.
pub fn filter() -> Result<Vec<u8>> {
    // These three families stay inside the command's own network.
    let families = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
    let any_other_family = families.iter().map(|family| argument(0, Ne, *family));
    let sockets = vec![SeccompRule::new(any_other_family.collect::<Result<_>>()?)?];
    // Programs need pairs to talk to their children. But a datagram pair can send to any path.
    let mut pairs = Vec::new();
    for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
        pairs.push(SeccompRule::new(vec![argument(
            1,
            MaskedEq(TYPE_MASK),
            kind,
        )?])?);
    }
    let refused = [
        (libc::SYS_socket, sockets),
        (libc::SYS_socketpair, pairs),
        (libc::SYS_io_uring_setup, Vec::new()), // it can open a socket without the call
        (libc::SYS_keyctl, Vec::new()),         // the kernel's own store of keys
        (libc::SYS_add_key, Vec::new()),
        (libc::SYS_request_key, Vec::new()),
        (libc::SYS_mount, Vec::new()), // a namespace of its own making would allow these two
        (libc::SYS_fsopen, Vec::new()),
    ];
    let mut rules = BTreeMap::new();
    for (call, when) in refused {
        let number: i64 = call as _; // it is narrower on some processors
        if cfg!(target_arch = "x86_64") {
            rules.insert(X32 | number, when.clone());
        }
        rules.insert(number, when);
    }

    let processor = std::env::consts::ARCH.try_into().ok();
    let processor = processor.context("the sandbox needs an x86-64, ARM64 or RISC-V processor")?;
    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    let program: BpfProgram =
        SeccompFilter::new(rules, SeccompAction::Allow, refuse, processor)?.try_into()?;
    let bytes = program.iter().map(|it| {
        [
            &it.code.to_ne_bytes()[..],
            &[it.jt, it.jf],
            &it.k.to_ne_bytes(),
        ]
        .concat()
    });
    Ok(bytes.flatten().collect())
}

fn argument(index: u8, test: SeccompCmpOp, value: i32) -> Result<SeccompCondition> {
    Ok(SeccompCondition::new(
        index,
        SeccompCmpArgLen::Dword,
        test,
        value as u64,
    )?)
}
