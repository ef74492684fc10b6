// SQLite's own VFS, with the calls that touch the disk reported to a FaultDisk first.

#include <sqlite3.h>

#include <cerrno>
#include <set>

#include "fault_disk.h"
#include "storage/files.h"

namespace headgate::faults {
namespace {

/// Stands in for an open file's table of methods, and is reached from the file as such.
struct Methods : sqlite3_io_methods {
  const sqlite3_io_methods* real;
  FaultDisk* disk;
  std::string path;
  /// SQLite syncs the folder along with a journal's first sync.
  bool syncs_folder;
};

sqlite3_vfs* real_vfs = nullptr;
std::mutex disks_mutex;
std::set<FaultDisk*> disks;

FaultDisk* disk_of(const char* path) {
  const std::scoped_lock guard(disks_mutex);
  for (FaultDisk* disk : disks) {
    if (path != nullptr && std::string_view(path).starts_with(disk->root() + "/")) return disk;
  }
  return nullptr;
}

Methods& methods_of(sqlite3_file* file) {
  return *static_cast<Methods*>(const_cast<sqlite3_io_methods*>(file->pMethods));
}

int read_file(sqlite3_file* file, void* into, int size, sqlite3_int64 offset) {
  const Methods& methods = methods_of(file);
  if (methods.disk->fault(Action::read, methods.path) != 0) return SQLITE_IOERR_READ;
  return methods.real->xRead(file, into, size, offset);
}

int write_file(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  const Methods& methods = methods_of(file);
  const int cause = methods.disk->fault(Action::write, methods.path);
  if (cause != 0) return cause == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE;
  return methods.real->xWrite(file, bytes, size, offset);
}

int truncate_file(sqlite3_file* file, sqlite3_int64 size) {
  const Methods& methods = methods_of(file);
  if (methods.disk->fault(Action::remove, methods.path) != 0) return SQLITE_IOERR_TRUNCATE;
  return methods.real->xTruncate(file, size);
}

int sync_file(sqlite3_file* file, int /*flags*/) {
  Methods& methods = methods_of(file);
  if (methods.disk->fault(Action::sync, methods.path) != 0) return SQLITE_IOERR_FSYNC;
  methods.disk->note_synced(methods.path);
  if (methods.syncs_folder) methods.disk->note_folder_synced(parent_of(methods.path));
  methods.syncs_folder = false;
  return SQLITE_OK;
}

int close_file(sqlite3_file* file) {
  const std::unique_ptr<Methods> methods(&methods_of(file));
  file->pMethods = methods->real;
  return methods->real->xClose(file);
}

int open_file(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags, int* granted) {
  FaultDisk* disk = disk_of(path);
  if (disk != nullptr && disk->fault(Action::read, path) != 0) {
    file->pMethods = nullptr;
    return SQLITE_CANTOPEN;
  }
  const int outcome = real_vfs->xOpen(real_vfs, path, file, flags, granted);
  if (disk == nullptr || outcome != SQLITE_OK) return outcome;
  disk->note_created(path);
  const bool is_journal = (flags & (SQLITE_OPEN_MAIN_JOURNAL | SQLITE_OPEN_WAL)) != 0;
  auto* methods = new Methods{*file->pMethods, file->pMethods, disk, path,
                              is_journal && (flags & SQLITE_OPEN_CREATE) != 0};
  methods->xRead = read_file;
  methods->xWrite = write_file;
  methods->xTruncate = truncate_file;
  methods->xSync = sync_file;
  methods->xClose = close_file;
  file->pMethods = methods;
  return SQLITE_OK;
}

int delete_file(sqlite3_vfs* /*vfs*/, const char* path, int syncs_folder) {
  FaultDisk* disk = disk_of(path);
  if (disk == nullptr) return real_vfs->xDelete(real_vfs, path, syncs_folder);
  if (disk->fault(Action::remove, path) != 0) return SQLITE_IOERR_DELETE;
  const int outcome = real_vfs->xDelete(real_vfs, path, 0);
  disk->note_removed(path);
  if (syncs_folder != 0) disk->note_folder_synced(parent_of(path));
  return outcome;
}

}  // namespace

void attach_sqlite(FaultDisk& disk) {
  const std::scoped_lock guard(disks_mutex);
  disks.insert(&disk);
  if (real_vfs != nullptr) return;
  real_vfs = sqlite3_vfs_find(nullptr);
  static sqlite3_vfs vfs = *real_vfs;
  vfs.zName = "faults";
  vfs.xOpen = open_file;
  vfs.xDelete = delete_file;
  sqlite3_vfs_register(&vfs, 1);
}

void detach_sqlite(FaultDisk& disk) {
  const std::scoped_lock guard(disks_mutex);
  disks.erase(&disk);
}

}  // namespace headgate::faults
