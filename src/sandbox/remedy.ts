const INSTALL =
  "Install bubblewrap (on Debian and Ubuntu: apt install bubblewrap), or Podman or Docker with sandbox.image in the contract.";

const PROFILE = "bwrap-userns-restrict";

/** By what a program prints when it is installed and may not start. The first that fits is given. */
const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [
    /bwrap: (?:setting up uid map: Permission denied|loopback: Failed RTM_NEW(?:ADDR|LINK): Operation not permitted)/,
    `AppArmor does this on Ubuntu 24.04. Load Ubuntu's profile for bubblewrap: sudo apt install apparmor-profiles && sudo cp /usr/share/apparmor/extra-profiles/${PROFILE} /etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/${PROFILE}`,
  ],
  [
    /bwrap: .*max_\*?\w*namespaces/,
    "User namespaces are switched off or used up. Allow them: sudo sysctl -w user.max_user_namespaces=15000",
  ],
  [
    /bwrap: (?:No permissions to creat|Creating new namespace failed|Failed to make \/ slave|Can't mount proc)/,
    "In a Docker container, start that with --privileged, or run donewhen outside it. Otherwise allow user namespaces: sudo sysctl -w kernel.unprivileged_userns_clone=1",
  ],
  [
    /permission denied while trying to connect to the docker/i,
    "Add yourself to the group docker (sudo usermod -aG docker $USER) and log in again, or use rootless Docker.",
  ],
  [
    /cannot connect to the docker daemon|failed to connect to the docker API/i,
    "Start Docker: sudo systemctl start docker, or for rootless Docker systemctl --user start docker.",
  ],
  [
    /insufficient UIDs or GIDs|\/etc\/subuid|new[ug]idmap/,
    "Containers without root need the package uidmap, and 65536 ids for you in /etc/subuid and /etc/subgid. For Podman, then run podman system migrate.",
  ],
];

/** What to do about the reason for which there is no sandbox. */
export function remedyFor(lack: string): string {
  const other = lack.includes(" cannot start: ") ? `Mend that, or get another sandbox. ${INSTALL}` : INSTALL;
  return REMEDIES.find(([sign]) => sign.test(lack))?.[1] ?? other;
}
