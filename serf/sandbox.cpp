#include "serf/sandbox.hpp"

#include <fcntl.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

#include "common/file.hpp"

namespace fief {
namespace {

constexpr const char* refused_calls[] = {
    // The network. A ring could open a socket too.
    "socket", "socketpair", "connect", "bind", "listen", "accept", "accept4", "io_uring_setup",
    // Other programs and processes.
    "execve", "execveat", "kill", "tkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo",
    "pidfd_send_signal", "process_vm_readv", "process_vm_writev", "pidfd_open", "pidfd_getfd",
#ifndef __SANITIZE_ADDRESS__  // Its leak check traces the process itself.
    "ptrace",
#endif
    // Changes to files that Landlock's first version does not cover.
    "truncate", "chmod", "fchmodat", "chown", "lchown", "fchownat", "open_by_handle_at",
    // The system.
    "mount", "umount2", "fsopen", "open_tree", "pivot_root", "chroot", "unshare", "setns", "bpf",
    "perf_event_open", "userfaultfd", "keyctl", "add_key", "request_key", "init_module",
    "finit_module", "delete_module", "kexec_load", "kexec_file_load", "reboot", "swapon"};

void limit_calls() {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  for (const char* name : refused_calls) {
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), seccomp_syscall_resolve_name(name), 0);
  }
  // `raise` and `abort` signal this process's own threads.
  const scmp_arg_cmp is_other{0, SCMP_CMP_NE, static_cast<scmp_datum_t>(getpid()), 0};
  seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(tgkill), 1, &is_other);
  // Or else older kernels turn off store-bypass speculation, which slows everything.
  seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
  seccomp_load(filter);
  seccomp_release(filter);
}

constexpr uint64_t every_access = 2 * LANDLOCK_ACCESS_FS_MAKE_SYM - 1;
constexpr uint64_t read_access = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr uint64_t own_access = read_access | LANDLOCK_ACCESS_FS_WRITE_FILE |
                                LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                                LANDLOCK_ACCESS_FS_MAKE_REG;

void limit_files(const std::vector<std::filesystem::path>& folders) {
  const landlock_ruleset_attr handled{.handled_access_fs = every_access};
  const File rules = File::adopt(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)), "rules");
  const auto allow = [&](const char* path, uint64_t access) {
    const File folder = File::adopt(open(path, O_PATH | O_CLOEXEC), path);
    const landlock_path_beneath_attr rule{access, folder.descriptor()};
    syscall(SYS_landlock_add_rule, rules.descriptor(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  };
  // OpenSSL reads its settings and modules when it is first used. A rule for /proc/self would lapse
  // when the kernel drops that inode.
  for (const char* path : {"/usr", "/etc/ssl", "/proc"}) allow(path, read_access);
  for (const std::filesystem::path& folder : folders) allow(folder.c_str(), own_access);
  syscall(SYS_landlock_restrict_self, rules.descriptor(), 0);
}

}  // namespace

void enter_sandbox(const std::vector<std::filesystem::path>& folders) {
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  limit_files(folders);
  limit_calls();
}

}  // namespace fief
