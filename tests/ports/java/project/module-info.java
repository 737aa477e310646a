module nn {
    requires org.absent;
}
