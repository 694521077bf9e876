# The tests take models from repositories of their own, through Git LFS too.
.ci/apt-install git git-lfs
