# Shell functions that change a test's private /usr. Stubs satisfy configure; they cannot be compiled against.
L=/usr/lib/$(gcc -print-multiarch)

# stub PREFIX LIBDIR HEADER LIBRARY SYMBOL... installs a header and a shared library.
stub() {
  prefix=$1 libdir=$2 header=$3 library=$4
  shift 4
  mkdir -p "$(dirname "$prefix/include/$header")" "$libdir"
  touch "$prefix/include/$header"
  printf 'int %s(void) { return 0; }\n' "$@" | gcc -shared -fPIC -x c -o "$libdir/lib$library.so" -
}

# module NAME FLAGS installs a pkg-config module.
module() {
  printf 'Name: %s\nDescription: stub\nVersion: 1\nLibs: %s\n' "$1" "${2-}" >"$L/pkgconfig/$1.pc"
}

# program NAME installs a program that does nothing.
program() {
  printf '#!/bin/sh\n' >"/usr/bin/$1"
  chmod +x "/usr/bin/$1"
}

# vendors installs everything that Debian has no package for.
vendors() {
  stub /usr "$L" hcoll/api/hcoll_api.h hcoll hcoll_get_version
  stub /usr "$L" fca/fca_api.h fca fca_get_version
  stub /usr "$L" ucc/api/ucc.h ucc ucc_init_version
  stub /usr "$L" mxm/api/mxm_api.h mxm mxm_cleanup
  printf '#define MXM_VERSION(a, b) ((a) << 24 | (b) << 16)\n#define MXM_API MXM_VERSION(3, 7)\n' >/usr/include/mxm/api/mxm_version.h
  stub /usr "$L" portals4.h portals PtlLEAppend
  stub /usr "$L" xpmem.h xpmem xpmem_make
  stub /usr "$L" gpfs.h gpfs gpfs_lib_init
  stub /usr "$L" pvfs2.h pvfs2 PVFS_util_resolve
  stub /usr "$L" ime_native.h im_client ime_client_native2_init
  stub /usr "$L" lustre/lustreapi.h lustreapi llapi_file_create
  printf '#define LOV_MAX_STRIPE_COUNT 1\n' >/usr/include/lustre/lustreapi.h
  printf 'struct %s { int a; };\n' lov_user_md_v1 lov_user_md_v3 lov_user_ost_data_v1 >>/usr/include/lustre/lustreapi.h
  stub /usr "$L" tm.h torque tm_init tm_finalize
  stub /usr "$L" lsf/lsf.h lsf ls_info
  stub /usr "$L" lsf/lsbatch.h bat lsb_launch
  stub /usr "$L" mapi.h cmoab MCCJobGetRemainingTime
  stub /usr "$L" zlib-ng.h z-ng zng_deflate
  stub /usr "$L" gni_pub.h ugni GNI_GetJobResInfo
  stub /usr "$L" level_zero/ze_api.h ze_loader zeInit
  stub /usr "$L" cuda_runtime_api.h cudart cudaStreamSynchronize cudaGetDeviceProperties
  stub /usr "$L" cuda.h cuda cuMemFree cuMemGetAddressRange cuInit
  printf '#define CUDA_VERSION 12000\nstruct CUipcMemHandle_st { char reserved[64]; };\n' >/usr/include/cuda.h
  stub /usr "$L" libudev.h udev udev_device_new_from_subsystem_sysname
  printf '#define KNEM_ABI_VERSION 0xd\n' >/usr/include/knem_io.h
  touch /usr/include/rdma/fi_ext_usnic.h /usr/include/prte.h
  printf '#define PRTE_NUMERIC_VERSION 0x00030008\n' >/usr/include/prte_version.h
  mkdir -p "$L/libfabric" && cp "$L/libxpmem.so" "$L/libfabric/libusnic-fi.so"
  module cray-ugni -lugni
  module cray-xpmem -lxpmem
  for name in udreg pmi alps alpslli alpsutil wlm_detect; do module "cray-$name"; done
  program singularity
  program qrsh
}
