"""The folder or the bucket in which the bytes of files and recordings are kept, if the host names one."""
