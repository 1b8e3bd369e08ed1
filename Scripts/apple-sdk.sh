# shellcheck shell=bash
# Makes something like an Apple SDK on Linux, and compiles against it. Scripts/check-ios sources this.
#
# The toolchain's own standard library and Foundation carry Apple's availability marks, so copies of them are
# relabelled as Apple modules. The C library under them is Darwin's. The frameworks are the stand-ins.

toolchain=$(dirname "$(readlink -f "$(command -v swiftc)")")/../lib/swift
standins=$PWD/Tests/AppleStandIns
headers=$PWD/.build/darwin-headers
linux=x86_64-unknown-linux-gnu

# Prints the Swift files of a module, given its folder, or a stand-in's path less the `.swift`.
files_of() {
  if [ -d "$1" ]; then find "$1" -name '*.swift'; else find "$standins" -name "${1##*/}.swift" -o -name "${1##*/}+*.swift"; fi
}

# Prints the modules that it is given, each after those that it imports.
in_import_order() {
  local module imported other
  for module in "$@"; do
    echo "$module $module"
    for imported in $(files_of "$module" | xargs sed -nE 's/^(@\w+ )?import (\w+)$/\2/p' | sort -u); do
      for other in "$@"; do [ "${other##*/}" != "$imported" ] || echo "$other $module"; done
    done
  done | tsort
}

# Compiles a module for the platform in use, as far as the compiler's last diagnostics.
# If `sil` names a file, the intermediate code is written there.
# usage: compile MODULE [FLAG]... FILE...
compile() {
  local output=(-emit-module -o)
  [ -z "${sil:-}" ] || output=(-emit-sil -o "$sil" -emit-module-path)
  frontend "${output[@]}" "$work/modules/$1.swiftmodule" -module-name "$@"
}

frontend() {
  swiftc -frontend "$@" -parse-as-library -enable-testing -swift-version 6 -warnings-as-errors \
    -target "$target" -sdk "$work/sdk" -resource-dir "$work/sdk/usr/lib/swift" -disable-objc-interop \
    -module-cache-path "$work/cache" -I "$work/modules" -I "$standins" \
    -Xcc -fblocks -Xcc -UOS_OBJECT_HAVE_OBJC_SUPPORT -Xcc -fmodulemap-allow-subdirectory-search \
    -load-plugin-library "$toolchain/host/plugins/libSwiftMacros.so" \
    -load-plugin-library "$toolchain/host/plugins/libObservationMacros.so" \
    -in-process-plugin-server-path "$toolchain/host/libSwiftInProcPluginServer.so"
}

# Makes a platform's SDK in .build/apple, and has `compile` use it from now on.
# usage: use_platform NAME TARGET LIBRARY_FOLDER
use_platform() {
  platform=$1 target=$2 work=$PWD/.build/apple/$1
  library=$work/sdk/usr/lib/swift/$3
  rm -rf "$work"
  mkdir -p "$library" "$work/modules"
  ln -s "$toolchain"/{clang,dispatch,shims} "$work/sdk/usr/lib/swift"
  ln -s "$headers" "$work/sdk/usr/include"
  # It tells the compiler which visionOS goes with which iOS.
  cp "$standins/SDKSettings.json" "$work/sdk"
  relabel_toolchain_modules
  compile_standins
}

relabel_toolchain_modules() {
  # A module's file is named for the target less its version, and holds the target inside.
  local name label module copy
  name=$(sed -E 's/[0-9.]+(-[a-z]+)?$/\1/' <<<"$target")
  # The new label must be exactly as long as the old. The compiler ignores the vendor, so that makes up the length.
  label=${name/-apple-/--}
  label=${label/--/-$(printf "%$((${#linux} - ${#label}))s" | tr ' ' a)-}
  for module in "$toolchain"/linux/*.swiftmodule/"$linux".swiftmodule; do
    copy=$library/$(basename "${module%/*}")
    # Glibc has a stand-in, and nothing imports the others.
    case ${copy##*/} in Glibc.* | Cxx* | Distributed.* | Runtime.* | XCTest.* | _Differentiation.*) continue ;; esac
    mkdir "$copy"
    LC_ALL=C sed "s/$linux/$label/g" "$module" >"$copy/$name.swiftmodule"
  done
}

compile_standins() {
  local name additions=() frameworks=() files
  for name in $(find "$standins" -name '*.swift' -printf '%f\n' | sed 's/[+.].*//' | sort -u); do
    mapfile -t files < <(files_of "$standins/$name")
    if [ "$name" = Glibc ]; then
      compile Glibc -enable-library-evolution "${files[@]}"
    elif [ "$name" = Darwin ] || [ -d "$library/$name.swiftmodule" ]; then
      # What only Apple's Foundation or Dispatch has goes into Darwin, which every file is made to import.
      additions+=("${files[@]}")
    elif ! grep -h '^// Only on:' "${files[@]}" | grep -qvw "$platform"; then
      frameworks+=("$standins/$name")
    fi
  done
  compile Darwin "${additions[@]}"
  for name in $(in_import_order "${frameworks[@]}"); do
    mapfile -t files < <(files_of "$name")
    compile "${name##*/}" "${files[@]}"
  done
}
